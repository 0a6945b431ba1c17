import type { Insights } from '#contracts';
import { formatDay } from '../../kit';
import type { FilterValues } from '../activity/work-filters';

const PERIOD_MS = { hour: 3_600_000, day: 86_400_000 };
const HOUR = new Intl.DateTimeFormat('en', { timeStyle: 'short', hourCycle: 'h23', timeZone: 'UTC' });
const DAYS = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeZone: 'UTC' });

export const RANGES = [
  { value: '24h', label: 'Last 24 hours', periods: 24, interval: 'hour' },
  { value: '7d', label: 'Last 7 days', periods: 7, interval: 'day' },
  { value: '30d', label: 'Last 30 days', periods: 30, interval: 'day' },
  { value: '90d', label: 'Last 90 days', periods: 90, interval: 'day' },
] as const;
export type Range = (typeof RANGES)[number];
export const DEFAULT_RANGE: Range = RANGES[2];

/** Whole periods, of which the last is the one under way. */
export function boundsOf({ periods, interval }: Range): { from: string; to: string } {
  const length = PERIOD_MS[interval];
  const end = (Math.floor(Date.now() / length) + 1) * length;
  return { from: new Date(end - periods * length).toISOString(), to: new Date(end).toISOString() };
}

/** The days that a range touches, as a date field holds them. */
export function daysOf(range: Range): { from: string; to: string } {
  return { from: boundsOf(range).from.slice(0, 10), to: new Date().toISOString().slice(0, 10) };
}

export function periodFilters(start: string, interval: Insights['interval']): FilterValues {
  return { from: start, to: new Date(Date.parse(start) + PERIOD_MS[interval]).toISOString() };
}

export function formatPeriod(start: string, interval: Insights['interval']): string {
  return interval === 'day' ? formatDay(start) : `${formatDay(start)}, ${HOUR.format(new Date(start))}`;
}

export function formatRange({ from, to }: Insights): string {
  return DAYS.formatRange(Date.parse(from), Date.parse(to) - 1);
}
