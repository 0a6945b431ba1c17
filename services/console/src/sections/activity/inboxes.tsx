import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api';
import { Card, Empty, Notice, PagedTable } from '../../kit';
import { CALL_COLUMNS, CALL_ROWS } from './call-columns';
import { useInbox } from './use-inbox';

const { tool, user, arguments: args, error, attempts, started, expires, actions } = CALL_COLUMNS;
/** With widths, so that the two tables line up. */
const FAILURE_COLUMNS = [
  { ...tool, width: '15%' },
  { ...user, width: '12%' },
  error,
  { ...attempts, width: 90 },
  { ...started, width: 120 },
  { ...actions, width: 180 },
];

export function ApprovalInbox(): ReactNode {
  const calls = useInbox('awaiting_approval');
  const canApprove = useCan('approve');
  const empty = (
    <Empty icon={CircleCheck} title="Nothing awaits approval">
      A call to a tool that needs approval waits here until somebody decides, or its time runs out.
    </Empty>
  );
  return (
    <div className="stack">
      {!canApprove && <Notice>Deciding needs a key with the approve scope, which yours lacks.</Notice>}
      <PagedTable
        label="Approvals"
        list={calls}
        columns={[tool, user, args, started, expires, actions]}
        empty={empty}
        {...CALL_ROWS}
      />
    </div>
  );
}

export function FailureInbox(): ReactNode {
  const unknown = useInbox('unknown');
  const failed = useInbox('failed');
  const canRetry = useCan('run');
  const table = { columns: FAILURE_COLUMNS, ...CALL_ROWS };
  return (
    <>
      {!canRetry && <Notice>Retrying needs a key with the run scope, which yours lacks.</Notice>}
      <Card
        title="Outcome unknown"
        description="These may have taken effect, so Toolbus did not repeat them. Check the other system, then resolve or retry each."
        flush
      >
        <PagedTable
          label="Unknown calls"
          list={unknown}
          empty={<Empty icon={CircleCheck} title="No unknown calls" />}
          {...table}
        />
      </Card>
      <Card title="Failed" description="A call leaves this list once it has been retried or resolved." flush>
        <PagedTable
          label="Failed calls"
          list={failed}
          empty={<Empty icon={CircleCheck} title="No failed calls" />}
          {...table}
        />
      </Card>
    </>
  );
}
