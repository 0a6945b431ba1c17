import { useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import type { User } from '#contracts';
import { api, useGet } from '../../api';
import { ConfirmDialog, Notice } from '../../kit';

/** `erased` only once the server has said so. */
type Erasure = 'erasing' | 'erased' | undefined;

interface FollowedUser {
  user: UseQueryResult<User>;
  erasure: Erasure;
  erase: () => Promise<void>;
}

/** Reads a user, and follows their erasure to its end, whoever began it. */
export function useUser(address: string | undefined): FollowedUser {
  const client = useQueryClient();
  const user = useGet<User>(address);
  const isErasing = Boolean(user.data?.erasing);
  const [hasBegun, setBegun] = useState(false);
  if (isErasing && !hasBegun) setBegun(true);
  const erasure = isErasing ? 'erasing' : hasBegun ? 'erased' : undefined;

  useEffect(() => {
    if (erasure === 'erased') void client.invalidateQueries();
  }, [client, erasure]);

  async function erase(): Promise<void> {
    if ((await api.erase(address!)) === 'erased') setBegun(true);
    else {
      // What was read before the 202 must not pass for the erasure's end, even if reading it again fails.
      await client.cancelQueries({ queryKey: [address] });
      client.setQueriesData<User>({ queryKey: [address] }, (known) => known && { ...known, erasing: true });
    }
    await client.invalidateQueries();
  }

  return { user, erasure, erase };
}

export function ErasureNotice({ erasure }: { erasure: Erasure }): ReactNode {
  if (erasure === 'erased')
    return (
      <Notice tone="success">This user has been erased. New work under the same id starts afresh.</Notice>
    );
  if (!erasure) return null;
  return (
    <Notice tone="warning">
      This user is still being erased, and some of their data remains. That goes on if you leave this page.
    </Notice>
  );
}

interface EraseDialogProps {
  user: string;
  onErase: () => Promise<void>;
  onClose: () => void;
}

export function EraseDialog({ user, onErase, onClose }: EraseDialogProps): ReactNode {
  return (
    <ConfirmDialog
      open
      danger
      title={`Erase ${user}?`}
      confirmLabel="Erase user"
      onOpenChange={onClose}
      onConfirm={onErase}
    >
      Their work is cancelled, and their conversations, calls, runs, connections and limits are erased for
      good, as are the keys that are limited to them. Usage stays counted, and audit entries stay, both
      without their id. Stop sending their work first.
    </ConfirmDialog>
  );
}
