import { Activity, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Call, CALL_STATUSES, type CallStatus, isUnsuccessful } from '#contracts';
import { usePages } from '../../api';
import { ButtonLink, Empty, PagedTable } from '../../kit';
import { CALL_COLUMNS, CALL_ROWS } from './call-columns';
import { NameFilter } from './name-filter';
import { useFilters } from './use-filters';
import { WorkFilterBar } from './work-filter-bar';
import { CALL_FILTERS, groupFilters } from './work-filters';

export const CALL_LIST_COLUMNS = (
  ['tool', 'status', 'user', 'arguments', 'attempts', 'duration', 'started'] as const
).map((name) => CALL_COLUMNS[name]);
const FAILURE_COLUMNS = (['tool', 'status', 'arguments', 'error', 'started'] as const).map(
  (name) => CALL_COLUMNS[name],
);

export function CallList(): ReactNode {
  const filters = useFilters(...CALL_FILTERS);
  const { values, isFiltered, setAll } = filters;
  const calls = usePages<Call>('/v1/calls', { query: values });
  const showsFailures =
    values.error_code || values.refused_parameter || isUnsuccessful(values.status as CallStatus);
  const empty = isFiltered ? (
    <Empty icon={SearchX} title="No call matches these filters">
      {values.ended && 'Insights also count calls that have since been deleted.'}
    </Empty>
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
      <WorkFilterBar noun="call" filters={filters} statuses={CALL_STATUSES} list={calls}>
        <NameFilter
          label="Tool"
          value={values.tool}
          seen={calls.rows?.map(({ tool }) => tool)}
          onChange={(tool) => setAll(groupFilters(values, 'tool', tool))}
        />
      </WorkFilterBar>
      <PagedTable
        label="Calls"
        list={calls}
        columns={showsFailures ? FAILURE_COLUMNS : CALL_LIST_COLUMNS}
        empty={empty}
        {...CALL_ROWS}
      />
    </div>
  );
}
