import type { ReactNode } from 'react';
import { Button, SearchField, Segmented, SelectField } from '../../kit';
import activity from '../activity/activity.module.css';
import { FilterChip } from '../activity/filter-chip';
import { NameFilter } from '../activity/name-filter';
import { TestsFilter } from '../activity/tests-filter';
import { CHIP_LABELS, groupFilters } from '../activity/work-filters';
import { daysOf, RANGES } from './ranges';
import { SUBJECTS } from './subjects';
import type { View } from './use-view';

const NAME_LABELS = { tool: 'Tool', agent: 'Agent', model: 'Model' } as const;
const CUSTOM = { value: 'custom', label: 'Choose days…' };
const FORMS = [
  { value: 'charts', label: 'Charts' },
  { value: 'table', label: 'Table' },
];

export function RangeControls({ view: { range, values, set, setAll } }: { view: View }): ReactNode {
  function choose(value: string): void {
    if (value !== CUSTOM.value) setAll({ range: value, from: '', to: '' });
    else if (range) setAll({ range: '', ...daysOf(range) });
  }
  const day = { type: 'date', hideLabel: true };
  return (
    <>
      {!range && (
        <div className="row">
          <SearchField
            label="First day"
            {...day}
            value={values.from.slice(0, 10)}
            onChange={(from) => from && set('from', from)}
          />
          <SearchField
            label="Last day"
            {...day}
            value={values.to.slice(0, 10)}
            onChange={(to) => to && set('to', to)}
          />
        </div>
      )}
      <SelectField
        label="Range"
        hideLabel
        value={(range ?? CUSTOM).value}
        options={[...RANGES, CUSTOM]}
        onChange={choose}
      />
    </>
  );
}

export function ViewControls({ view }: { view: View }): ReactNode {
  const { subject, filters, values, set, setAll } = view;
  return (
    <div className="stack tight">
      <div className="row between wrap">
        <Segmented
          label="Work"
          value={subject.value}
          options={SUBJECTS}
          onChange={(of) => setAll({ of, ...groupFilters(filters, 'tool', '') })}
        />
        <Segmented
          label="Show periods as"
          value={values.show === 'table' ? 'table' : 'charts'}
          options={FORMS}
          onChange={(show) => set('show', show)}
        />
      </div>
      <div className={activity.filters}>
        {view.dimensions.map((one) => (
          <NameFilter
            key={one}
            label={NAME_LABELS[one]}
            value={values[one]}
            onChange={(name) => setAll(groupFilters(filters, one, name))}
          />
        ))}
        <TestsFilter value={values.include_tests} onChange={(value) => set('include_tests', value)} />
        {values.without && (
          <FilterChip label={CHIP_LABELS.without(values.without)} onRemove={() => set('without', '')} />
        )}
        {view.isNarrowed && (
          <Button variant="ghost" onClick={() => setAll({ tool: '', agent: '', model: '', without: '' })}>
            Clear filters
          </Button>
        )}
      </div>
    </div>
  );
}
