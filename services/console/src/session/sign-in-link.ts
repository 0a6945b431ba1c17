import { messageOf } from '../api/problems';
import { toast } from '../kit/toast';
import { currentKey, dropKey } from './key-store';
import { signIn } from './session';

export function signInLink(key: string): string {
  return `${location.origin}/#key=${encodeURIComponent(key)}`;
}

/** Signs in with the `#key=` of the address, if it has one, and takes that out of the address at once. */
export async function followSignInLink(): Promise<void> {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  if (key === null) return;
  history.replaceState(history.state, '', location.pathname + location.search);
  try {
    await signIn(key);
  } catch (error) {
    const notice = `The link did not sign you in. ${messageOf(error)}`;
    if (currentKey()) toast.error(notice);
    else dropKey(notice);
  }
}
