// A snapshot holds the secrets that a call was sent with. The executor keeps it with the call, and cannot read it.
import { jsonEquals } from '#json';
import { type Keyring, UnknownKeyError } from './keyring';

type Values = Record<string, string>;

/** The dot keeps it apart from the name of any secret. */
const NAME = 'call.snapshot';

export function takeSnapshot(
  keyring: Keyring,
  tenant_id: string,
  earlier: Values[],
  current: Values,
): string {
  const all = [...earlier.filter((values) => !jsonEquals(values, current)), current];
  const { key_id, sealed } = keyring.seal({ tenant_id, name: NAME }, JSON.stringify(all));
  return `${key_id}.${sealed.toString('base64url')}`;
}

/** A key that has since been retired gives nothing, rather than cost the call its result. */
export function openSnapshot(keyring: Keyring, tenant_id: string, snapshot: string): Values[] {
  const [key_id = '', sealed = ''] = snapshot.split('.');
  try {
    const text = keyring.open({ tenant_id, name: NAME, key_id, sealed: Buffer.from(sealed, 'base64url') });
    return JSON.parse(text) as Values[];
  } catch (error) {
    if (error instanceof UnknownKeyError) return [];
    throw error;
  }
}
