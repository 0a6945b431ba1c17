import { Activity, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Call, CALL_STATUSES } from '#contracts';
import { usePages } from '../../api';
import { Badge, Button, ButtonLink, Empty, PagedTable, SelectField, sentenceOf } from '../../kit';
import styles from './activity.module.css';
import { CALL_COLUMNS, CALL_ROWS } from './call-columns';
import { shortId } from './calls/summaries';
import { NameFilter } from './name-filter';
import { useFilters } from './use-filters';
import { LIST_REFRESH_MS } from './use-inbox';
import { UserFilter } from './user-filter';

export const CALL_LIST_COLUMNS = (
  ['tool', 'status', 'user', 'arguments', 'attempts', 'duration', 'started'] as const
).map((name) => CALL_COLUMNS[name]);
const STATUSES = [
  { value: '', label: 'All statuses' },
  ...CALL_STATUSES.map((value) => ({ value, label: sentenceOf(value) })),
];

export function CallList(): ReactNode {
  const { values, isFiltered, set, clear } = useFilters('tool', 'status', 'user', 'conversation_id');
  const calls = usePages<Call>('/v1/calls', { query: values, refetchInterval: LIST_REFRESH_MS });
  const empty = isFiltered ? (
    <Empty icon={SearchX} title="No call matches these filters" />
  ) : (
    <Empty
      icon={Activity}
      title="No calls yet"
      action={<ButtonLink to="/playground">Open the playground</ButtonLink>}
    >
      Each call to a tool shows here with its attempts and outcome.
    </Empty>
  );
  return (
    <div className="stack">
      <div className={styles.filters}>
        <NameFilter
          label="Tool"
          value={values.tool}
          seen={calls.rows?.map(({ tool }) => tool)}
          onChange={(tool) => set('tool', tool)}
        />
        <SelectField
          label="Status"
          hideLabel
          value={values.status}
          options={STATUSES}
          onChange={(status) => set('status', status)}
        />
        <UserFilter value={values.user} onChange={(user) => set('user', user)} />
        {values.conversation_id && (
          <Badge tone="accent">Conversation {shortId(values.conversation_id)}</Badge>
        )}
        {isFiltered && (
          <Button variant="ghost" onClick={clear}>
            Clear filters
          </Button>
        )}
      </div>
      <PagedTable label="Calls" list={calls} columns={CALL_LIST_COLUMNS} empty={empty} {...CALL_ROWS} />
    </div>
  );
}
