import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schedule, ScheduleRun } from '#contracts';
import { withLabels, usePages } from '../../api';
import { resourceOf } from '../../definitions/kinds';
import { Card, type Column, Empty, PagedTable } from '../../kit';
import { DueTime } from './due-time';
import { RunStatus } from './run-status';
import styles from './schedules.module.css';

const RUNS_PER_PAGE = 10;

export function RecentRuns({ schedule }: { schedule: Schedule }): ReactNode {
  const runs = usePages<ScheduleRun>(`${resourceOf('schedule', schedule.name)}/runs`, {
    query: { limit: RUNS_PER_PAGE },
  });
  const columns: Column<ScheduleRun>[] = [
    { header: 'Due', cell: ({ due_at }) => <DueTime time={due_at} zone={schedule.time_zone} /> },
    {
      header: 'Status',
      cell: (run) => (
        <span>
          <RunStatus run={run} />
          {run.error && (
            <span className={`muted small wraps ${styles.line}`}>{withLabels(run.error.message)}</span>
          )}
        </span>
      ),
    },
  ];
  return (
    <Card title="Recent runs" flush>
      <PagedTable
        label="Recent runs"
        list={runs}
        columns={columns}
        rowKey={({ due_at }) => due_at}
        empty={<Empty icon={History} title="It has not been due yet" />}
      />
    </Card>
  );
}
