import { SearchX, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WorkflowRun } from '#contracts';
import { path, usePages } from '../../api';
import { Button, type Column, Empty, PagedTable, RelativeTime } from '../../kit';
import { USER_COLUMN } from '../users/user-link';
import styles from './activity.module.css';
import { durationOf, shortId } from './calls/summaries';
import { NameFilter } from './name-filter';
import { RunBadges } from './run-badges';
import { useFilters } from './use-filters';
import { UserFilter } from './user-filter';

export const RUN_COLUMNS: Column<WorkflowRun>[] = [
  { header: 'Workflow', cell: ({ workflow }) => <span className={styles.name}>{workflow}</span> },
  { header: 'Status', cell: (run) => <RunBadges run={run} /> },
  USER_COLUMN,
  { header: 'Schedule', cell: ({ schedule }) => schedule },
  { header: 'Id', cell: ({ id }) => <span className="mono muted">{shortId(id)}</span> },
  {
    header: 'Duration',
    align: 'right',
    cell: (run) => <span className="nowrap">{durationOf(run.created_at, run.finished_at)}</span>,
  },
  { header: 'Started', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
];

export const RUN_ROWS = {
  rowKey: ({ id }: WorkflowRun): string => id,
  rowLink: ({ id, workflow }: WorkflowRun): string => path`/workflows/${workflow}?run=${id}`,
};

export function RunList(): ReactNode {
  const { values, isFiltered, set, clear } = useFilters('workflow', 'user');
  const runs = usePages<WorkflowRun>('/v1/workflow-runs', { query: values });
  const empty = isFiltered ? (
    <Empty icon={SearchX} title="No run matches these filters" />
  ) : (
    <Empty icon={Workflow} title="No runs yet">
      Each run of a workflow, and each test of a node, shows here.
    </Empty>
  );
  return (
    <div className="stack">
      <div className={styles.filters}>
        <NameFilter
          label="Workflow"
          value={values.workflow}
          seen={runs.rows?.map(({ workflow }) => workflow)}
          onChange={(workflow) => set('workflow', workflow)}
        />
        <UserFilter value={values.user} onChange={(user) => set('user', user)} />
        {isFiltered && (
          <Button variant="ghost" onClick={clear}>
            Clear filters
          </Button>
        )}
      </div>
      <PagedTable label="Runs" list={runs} columns={RUN_COLUMNS} empty={empty} {...RUN_ROWS} />
    </div>
  );
}
