import { ListFilter } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import type { PagedList } from '../../api';
import { Button, formatCountOf, SelectField, sentenceOf } from '../../kit';
import styles from './activity.module.css';
import { FilterChip } from './filter-chip';
import { MoreFiltersDialog } from './more-filters-dialog';
import { NameFilter } from './name-filter';
import { TestsFilter } from './tests-filter';
import type { Filters } from './use-filters';
import { UserFilter } from './user-filter';
import { CHIP_LABELS, type FilterValues, groupFilters, type WORK_FILTERS } from './work-filters';

interface WorkFilterBarProps {
  noun: 'call' | 'turn';
  filters: Filters<(typeof WORK_FILTERS)[number]>;
  statuses: readonly string[];
  list: PagedList<{ agent?: string | null }>;
  /** The controls that only this list has. */
  children?: ReactNode;
}

/** Shows every filter that is set, as a control or as a chip, and how much they match. */
export function WorkFilterBar({ noun, filters, statuses, list, children }: WorkFilterBarProps): ReactNode {
  const { values, isFiltered, set, setAll, clear } = filters;
  const [showsMore, setShowsMore] = useState(false);
  const moreButton = useRef<HTMLButtonElement>(null);
  const chips = Object.entries(CHIP_LABELS).flatMap(([name, labelOf]) => {
    const value = (values as FilterValues)[name as keyof typeof CHIP_LABELS];
    return value ? [{ name, label: labelOf(value) }] : [];
  });
  const count = list.rows?.length ?? 0;

  function remove(name: string): void {
    setAll({ [name]: '' });
    // The chip had the focus, and is about to go.
    moreButton.current?.focus();
  }

  return (
    <div className="stack tight">
      <div className={styles.filters}>
        {children}
        <NameFilter
          label="Agent"
          value={values.agent}
          seen={list.rows?.map(({ agent }) => agent)}
          onChange={(agent) => setAll(groupFilters(values, 'agent', agent))}
        />
        <SelectField
          label="Status"
          hideLabel
          value={values.status}
          options={[
            { value: '', label: 'All statuses' },
            ...statuses.map((value) => ({ value, label: sentenceOf(value) })),
          ]}
          onChange={(status) => set('status', status)}
        />
        <UserFilter value={values.user} onChange={(user) => set('user', user)} />
        <Button ref={moreButton} icon={ListFilter} onClick={() => setShowsMore(true)}>
          More filters
        </Button>
        <TestsFilter value={values.include_tests} onChange={(value) => set('include_tests', value)} />
      </div>
      {isFiltered && (
        <div className={styles.filters}>
          {chips.map(({ name, label }) => (
            <FilterChip key={name} label={label} onRemove={() => remove(name)} />
          ))}
          <Button variant="ghost" size="small" onClick={clear}>
            Clear filters
          </Button>
          <span className={`muted small ${styles.matches}`} role="status">
            {count > 0 && `${list.hasMore ? 'The newest ' : ''}${formatCountOf(count, noun)}`}
          </span>
        </div>
      )}
      {showsMore && (
        <MoreFiltersDialog values={values} onApply={setAll} onClose={() => setShowsMore(false)} />
      )}
    </div>
  );
}
