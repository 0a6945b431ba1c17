import { type BreakdownQuery, invalidField } from '#contracts';

/** The first millisecond of a month such as 2027-01, and that of the next, in UTC. */
export function boundsOf(month: string): { start: number; end: number } {
  const start = new Date(`${month}-01T00:00:00Z`);
  return { start: start.getTime(), end: Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + 1) };
}

export function monthOf(time: number): string {
  return dayOf(time).slice(0, 7);
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Both days are included. */
export interface DayRange {
  from: string;
  to: string;
}

export function daysOf(month: string): DayRange {
  const { start, end } = boundsOf(month);
  return { from: dayOf(start), to: dayOf(end - 1) };
}

export function rangeOf({ month, from, to }: BreakdownQuery, now: number): DayRange {
  if (!from && !to) return daysOf(month ?? monthOf(now));
  if (month) throw invalidField('month', 'cannot be given with from or to');
  if (!from) throw invalidField('from', 'is required with to');
  const range = { from, to: to ?? dayOf(Math.max(now, Date.parse(from))) };
  for (const [field, day] of Object.entries(range)) {
    if (dayOf(Date.parse(day)) !== day) throw invalidField(field, 'is not a day of that month');
  }
  if (range.to < from) throw invalidField('to', 'must not be before from');
  return range;
}
