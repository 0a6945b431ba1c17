import { MessagesSquare, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Conversation } from '#contracts';
import { path, usePages } from '../../api';
import { Button, ButtonLink, type Column, Empty, PagedTable, RelativeTime, StatusBadge } from '../../kit';
import { TestBadge } from '../suites/test-badge';
import { USER_COLUMN } from '../users/user-link';
import styles from './activity.module.css';
import { shortId } from './calls/summaries';
import { NameFilter } from './name-filter';
import { TestsFilter } from './tests-filter';
import { useFilters } from './use-filters';
import { UserFilter } from './user-filter';

export const CONVERSATION_COLUMNS: Column<Conversation>[] = [
  { header: 'With', cell: ({ agent, model }) => <span className={styles.name}>{agent ?? model}</span> },
  {
    header: 'Status',
    cell: ({ status, suite_run_id }) => (
      <span className="row">
        <StatusBadge status={status} tone={status === 'open' ? 'accent' : 'neutral'} />
        <TestBadge work={{ suite_run_id }} />
      </span>
    ),
  },
  USER_COLUMN,
  { header: 'State', cell: ({ state }) => state },
  {
    header: 'Origin',
    cell: ({ phone, forked_from }) => (
      <span className={styles.excerpt}>
        {forked_from ? `Fork of ${shortId(forked_from)}` : phone ? `Phone, ${phone.from}` : 'Chat'}
      </span>
    ),
  },
  { header: 'Id', cell: ({ id }) => <span className="mono muted">{shortId(id)}</span> },
  { header: 'Started', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
  { header: 'Last active', align: 'right', cell: ({ updated_at }) => <RelativeTime time={updated_at} /> },
];

export const CONVERSATION_ROWS = {
  rowKey: ({ id }: Conversation): string => id,
  rowLink: ({ id }: Conversation): string => path`/activity/conversations/${id}`,
};

export function ConversationList(): ReactNode {
  const { values, isFiltered, set, clear } = useFilters('agent', 'user', 'include_tests');
  const list = usePages<Conversation>('/v1/conversations', { query: values });
  const empty = isFiltered ? (
    <Empty icon={SearchX} title="No conversation matches these filters" />
  ) : (
    <Empty
      icon={MessagesSquare}
      title="No conversations yet"
      action={<ButtonLink to="/playground">Open the playground</ButtonLink>}
    >
      Each chat and phone call shows here, with a timeline of its turns.
    </Empty>
  );
  return (
    <div className="stack">
      <div className={styles.filters}>
        <NameFilter
          label="Agent"
          value={values.agent}
          seen={list.rows?.map(({ agent }) => agent)}
          onChange={(agent) => set('agent', agent)}
        />
        <UserFilter value={values.user} onChange={(user) => set('user', user)} />
        <TestsFilter value={values.include_tests} onChange={(value) => set('include_tests', value)} />
        {isFiltered && (
          <Button variant="ghost" onClick={clear}>
            Clear filters
          </Button>
        )}
      </div>
      <PagedTable
        label="Conversations"
        list={list}
        columns={CONVERSATION_COLUMNS}
        {...CONVERSATION_ROWS}
        empty={empty}
      />
    </div>
  );
}
