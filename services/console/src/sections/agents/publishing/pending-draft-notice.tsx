import { type ReactNode, useState } from 'react';
import type { Agent } from '#contracts';
import { api, useAction, useCan } from '../../../api';
import { bodyOf, resourceOf } from '../../../definitions/kinds';
import { Button, ConfirmDialog, Notice, toast, useHeld } from '../../../kit';
import type { AgentProps } from '../agent-props';

type NoticeProps = Pick<AgentProps, 'editing'> & { serving: Agent | undefined };

export function PendingDraftNotice({ editing, serving }: NoticeProps): ReactNode {
  const { name, version } = editing;
  const [isConfirming, setConfirming] = useState(false);
  const [etag, asked] = [useHeld(editing.etag, isConfirming), useHeld(version, isConfirming)];
  // A draft that equals the serving version leaves none pending.
  const discard = useAction(
    (kept: Agent) =>
      api.put<Agent>(resourceOf('agent', name), bodyOf(kept), { query: { draft: true }, ifMatch: etag }),
    {
      refresh: ['/v1/agents'],
      inlineError: true,
      onSuccess(stored) {
        editing.draft.discard();
        if (stored.draft)
          toast.error(`Draft ${stored.version} is pending, as it still differs from what serves.`);
        else toast('Draft discarded');
      },
    },
  );
  const action = useCan('define') && serving && (
    <>
      <Button size="small" onClick={() => setConfirming(true)}>
        Discard draft
      </Button>
      <ConfirmDialog
        open={isConfirming}
        title={`Discard draft ${asked}?`}
        confirmLabel="Discard draft"
        danger
        onOpenChange={setConfirming}
        onConfirm={() => discard.mutateAsync(serving)}
      >
        The editor goes back to version {serving.version}, and unsaved edits are lost. The draft stays among
        the versions.
      </ConfirmDialog>
    </>
  );
  return (
    <Notice tone="accent" action={action}>
      This is draft {version}.{' '}
      {serving
        ? `Version ${serving.version} serves until you publish it.`
        : 'The agent serves nobody until you publish it.'}
    </Notice>
  );
}
