import { Type } from '@sinclair/typebox';
import { invalidField } from '../errors';

const DAY_MS = 86_400_000;
const DAY_LENGTH = '2027-01-31'.length;

const Moment = Type.String({
  pattern: '^2\\d{3}-\\d\\d-\\d\\d(T\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,9})?(Z|[+-]\\d\\d:\\d\\d))?$',
  description: 'an RFC 3339 time, or a day in UTC such as 2027-01-31',
});

export const timeRangeQuery = { from: Type.Optional(Moment), to: Type.Optional(Moment) };

/** From `from` up to but not including `to`. */
export interface TimeRange {
  from?: Date;
  to?: Date;
}

/** A `to` that names a day includes that day. */
export function timeRangeOf(query: { from?: string; to?: string }): TimeRange {
  const from = query.from === undefined ? undefined : dateOf('from', query.from);
  const end = query.to === undefined ? undefined : dateOf('to', query.to);
  const to = end && query.to?.length === DAY_LENGTH ? new Date(end.getTime() + DAY_MS) : end;
  if (from && to && from >= to) throw invalidField('to', 'must be after from.');
  return { from, to };
}

function dateOf(field: string, text: string): Date {
  const date = new Date(text);
  const day = text.slice(0, DAY_LENGTH);
  // Date reads 30 February as a day in March.
  if (Number.isNaN(date.getTime()) || !new Date(day).toISOString().startsWith(day))
    throw invalidField(field, 'is not a date that exists.');
  return date;
}
