import { MessagesSquare, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Turn, TurnStatus } from '#contracts';
import { path, usePages, withLabels } from '../../api';
import { ButtonLink, type Column, Empty, PagedTable, RelativeTime, StatusBadge } from '../../kit';
import { TestBadge } from '../suites/test-badge';
import { USER_COLUMN } from '../users/user-link';
import styles from './activity.module.css';
import { durationOf } from './calls/summaries';
import { useFilters } from './use-filters';
import { WorkFilterBar } from './work-filter-bar';
import { WORK_FILTERS } from './work-filters';

const STATUSES = TurnStatus.enum as TurnStatus[];
const COLUMNS: Column<Turn>[] = [
  {
    header: 'With',
    cell: ({ agent, workflow, model }) => (
      <span className={styles.name}>{agent ?? workflow?.name ?? model ?? 'No agent'}</span>
    ),
  },
  {
    header: 'Status',
    cell: ({ status, suite_run_id }) => (
      <span className="row">
        <StatusBadge status={status} />
        <TestBadge work={{ suite_run_id }} />
      </span>
    ),
  },
  USER_COLUMN,
  {
    header: 'Answer or error',
    cell: ({ error, output }) => (
      <span className={styles.excerpt} title={error ? withLabels(error.message) : undefined}>
        {error ? withLabels(error.message) : output}
      </span>
    ),
  },
  { header: 'Calls', align: 'right', cell: ({ calls }) => calls.length },
  {
    header: 'Duration',
    align: 'right',
    cell: (turn) => <span className="nowrap">{durationOf(turn.created_at, turn.finished_at)}</span>,
  },
  { header: 'Started', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
];

export function TurnList(): ReactNode {
  const filters = useFilters(...WORK_FILTERS);
  const turns = usePages<Turn>('/v1/turns', { query: filters.values });
  const empty = filters.isFiltered ? (
    <Empty icon={SearchX} title="No turn matches these filters">
      {filters.values.ended && 'Insights also count turns that have since been deleted.'}
    </Empty>
  ) : (
    <Empty
      icon={MessagesSquare}
      title="No turns yet"
      action={<ButtonLink to="/playground">Open the playground</ButtonLink>}
    >
      A turn is the work from a user's message to the answer. Those of all conversations show here.
    </Empty>
  );
  return (
    <div className="stack">
      <WorkFilterBar noun="turn" filters={filters} statuses={STATUSES} list={turns} />
      <PagedTable
        label="Turns"
        list={turns}
        columns={COLUMNS}
        rowKey={({ id }) => id}
        rowLink={({ id, conversation_id }) => path`/activity/conversations/${conversation_id}?turn=${id}`}
        empty={empty}
      />
    </div>
  );
}
