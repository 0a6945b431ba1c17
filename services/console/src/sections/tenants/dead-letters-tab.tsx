import { MailCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { DeadLetter } from '#contracts';
import { api, path, useAction, usePages } from '../../api';
import { Button, type Column, ConfirmDialog, CopyButton, Empty, PagedTable, RelativeTime } from '../../kit';

export function DeadLettersTab(): ReactNode {
  const letters = usePages<DeadLetter>('/v1/dead-letters');
  const [discarded, setDiscarded] = useState<DeadLetter>();
  const resend = useAction((id: number) => api.post(path`/v1/dead-letters/${id}/resend`), {
    done: 'Sent again',
  });
  const discard = useAction((id: number) => api.delete(path`/v1/dead-letters/${id}`), {
    done: 'Discarded',
    inlineError: true,
  });

  const columns: Column<DeadLetter>[] = [
    {
      header: 'Subject and error',
      cell: ({ subject, error }) => (
        <>
          <p className="mono">{subject}</p>
          <p className="muted small">{error}</p>
        </>
      ),
    },
    { header: 'Deliveries', align: 'right', cell: ({ deliveries }) => deliveries },
    {
      header: 'Trace',
      cell: ({ trace_id }) =>
        trace_id ? (
          <CopyButton text={trace_id} label={`Copy trace id ${trace_id}`} />
        ) : (
          <span className="muted">None</span>
        ),
    },
    { header: 'Failed', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
    {
      header: 'Actions',
      hideHeader: true,
      width: 190,
      cell: (letter) => (
        <div className="row">
          <Button
            size="small"
            busy={resend.isPending && resend.variables === letter.id}
            onClick={() => resend.mutate(letter.id)}
          >
            Send again
          </Button>
          <Button size="small" onClick={() => setDiscarded(letter)}>
            Discard
          </Button>
        </div>
      ),
    },
  ];

  return (
    <>
      <p className="muted">
        Internal messages that no service could handle. Fix the cause, then send them again.
      </p>
      <PagedTable
        label="Dead letters"
        list={letters}
        columns={columns}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={MailCheck} title="No dead letters">
            No message is waiting for you.
          </Empty>
        }
      />
      {discarded && (
        <ConfirmDialog
          open
          danger
          onOpenChange={() => setDiscarded(undefined)}
          title="Discard this message?"
          confirmLabel="Discard message"
          onConfirm={() => discard.mutateAsync(discarded.id)}
        >
          This message to {discarded.subject} can then never be sent again.
        </ConfirmDialog>
      )}
    </>
  );
}
