import { type InsightDimension, timeRangeOf } from '#contracts';
import { shortId } from './calls/summaries';

/** The filters that the lists of calls and turns share, named as in the API. */
export const WORK_FILTERS = [
  'agent',
  'model',
  'without',
  'status',
  'ended',
  'error_code',
  'from',
  'to',
  'user',
  'include_tests',
] as const;
export const CALL_FILTERS = [...WORK_FILTERS, 'tool', 'refused_parameter', 'conversation_id'] as const;

export type FilterName = (typeof CALL_FILTERS)[number];
export type FilterValues = Partial<Record<FilterName, string>>;

const MINUTE = new Intl.DateTimeFormat('en', {
  dateStyle: 'medium',
  timeStyle: 'short',
  hourCycle: 'h23',
  timeZone: 'UTC',
});

/** The moment that `from` or `to` stands for. Undefined for a text that the API would refuse. */
export function boundOf(name: 'from' | 'to', text: string | undefined): Date | undefined {
  try {
    return timeRangeOf({ [name]: text || undefined })[name];
  } catch {
    return undefined;
  }
}

function formatBound(name: 'from' | 'to', text: string): string {
  const bound = boundOf(name, text);
  return bound ? `${MINUTE.format(bound)} UTC` : text;
}

/** For the work that has no agent or model, or whose tool a model made up. */
export function labelWithout(dimension: string): string {
  return dimension === 'tool' ? 'No such tool' : `No ${dimension}`;
}

/** For the filters that have no control of their own in the bar. */
export const CHIP_LABELS = {
  model: (model) => `Model ${model}`,
  without: (names) => names.split(',').map(labelWithout).join(', '),
  error_code: (code) => `Error ${code}`,
  refused_parameter: (parameter) => `Refused parameter ${parameter}`,
  from: (text) => `From ${formatBound('from', text)}`,
  to: (text) => `Before ${formatBound('to', text)}`,
  ended: (value) => (value === 'false' ? 'Not ended' : 'Ended'),
  conversation_id: (id) => `Conversation ${shortId(id)}`,
} satisfies Partial<Record<FilterName, (value: string) => string>>;

/** The changes that choose one name. Null chooses the work without one, and '' all work. */
export function groupFilters(
  filters: FilterValues,
  dimension: InsightDimension,
  name: string | null,
): FilterValues {
  const others = (filters.without ?? '').split(',').filter((one) => one && one !== dimension);
  return {
    [dimension]: name ?? '',
    without: (name === null ? [...others, dimension] : others).sort().join(','),
  };
}

/** The name that `groupFilters` was given. */
export function chosenGroup(filters: FilterValues, dimension: InsightDimension): string | null {
  return filters.without?.split(',').includes(dimension) ? null : (filters[dimension] ?? '');
}
