import type { InsightDimension, InsightOrder } from '#contracts';
import { type Filters, useFilters } from '../activity/use-filters';
import { chosenGroup, type FilterValues } from '../activity/work-filters';
import { DEFAULT_RANGE, type Range, RANGES } from './ranges';
import { CALLS, type Subject, SUBJECTS } from './subjects';

const DIMENSIONS = ['tool', 'agent', 'model'] as const;
export const ORDERS: { value: InsightOrder; label: string }[] = [
  { value: 'count', label: 'Busiest first' },
  { value: 'failures', label: 'Most failures first' },
  { value: 'latency', label: 'Slowest first' },
  { value: 'cost', label: 'Costliest first' },
];
const SETTINGS = [
  ...DIMENSIONS,
  'without',
  'include_tests',
  'range',
  'from',
  'to',
  'group_by',
  'of',
  'sort',
  'show',
] as const;

/** What the page shows, all of which is in its address. */
export interface View extends Pick<Filters<(typeof SETTINGS)[number]>, 'values' | 'set' | 'setAll'> {
  dimension: InsightDimension;
  subject: Subject;
  sort: InsightOrder;
  /** Those that the subject has. */
  dimensions: readonly InsightDimension[];
  /** To a tool, an agent or a model. */
  isNarrowed: boolean;
  /** Undefined where `from` and `to` give the range. */
  range?: Range;
  filters: FilterValues;
}

export function useView(): View {
  const { values, set, setAll } = useFilters(...SETTINGS);
  const { tool, agent, model, without, include_tests, from, to } = values;
  // Only calls have a tool.
  const hasTool = chosenGroup(values, 'tool') !== '';
  const subject = hasTool ? CALLS : (SUBJECTS.find(({ value }) => value === values.of) ?? CALLS);
  const dimensions = DIMENSIONS.filter((one) => subject === CALLS || one !== 'tool');
  return {
    values,
    set,
    setAll,
    dimensions,
    dimension: dimensions.find((one) => one === values.group_by) ?? dimensions[0]!,
    isNarrowed: Boolean(tool || agent || model || without),
    subject,
    sort: ORDERS.find(({ value }) => value === values.sort)?.value ?? 'count',
    range: from || to ? undefined : (RANGES.find(({ value }) => value === values.range) ?? DEFAULT_RANGE),
    filters: { tool, agent, model, without, include_tests, from, to },
  };
}
