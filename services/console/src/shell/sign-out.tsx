import { LogOut } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ConfirmDialog, IconButton } from '../kit';
import { discardAllDrafts, hasDrafts } from '../kit/draft-store';
import { keepActor } from '../session/actor-store';
import { dropKey } from '../session/key-store';

/** A draft may hold a credential, so none outlasts signing out. */
function signOut(): void {
  dropKey();
  discardAllDrafts();
  keepActor('');
}

export function SignOut(): ReactNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <IconButton
        label="Sign out"
        icon={LogOut}
        onClick={() => (hasDrafts() ? setAsking(true) : signOut())}
      />
      <ConfirmDialog
        open={isAsking}
        onOpenChange={setAsking}
        title="Sign out?"
        confirmLabel="Discard and sign out"
        danger
        onConfirm={signOut}
      >
        You have edits that are not saved. Signing out removes them from this browser.
      </ConfirmDialog>
    </>
  );
}
