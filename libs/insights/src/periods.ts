import { type InsightInterval, type InsightSelection, LIMITS, type TimeRange } from '#contracts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const DEFAULT_DAYS = 30;
const LONGEST_HOURLY_MS = 3 * DAY_MS;

export const INTERVALS: InsightInterval[] = ['hour', 'day'];
const LENGTH_MS: Record<InsightInterval, number> = { hour: HOUR_MS, day: DAY_MS };
const DAYS_KEPT: Record<InsightInterval, number> = {
  hour: LIMITS.hourlyInsightDays,
  day: LIMITS.insightDays,
};

/** Whole hours or days in UTC, from `from` up to `to`, in milliseconds since 1970. */
export type Periods = InsightSelection['periods'];

export function periodStartOf(time: number, interval: InsightInterval): number {
  return Math.floor(time / LENGTH_MS[interval]) * LENGTH_MS[interval];
}

export function oldestKept(interval: InsightInterval, now: number): number {
  return periodStartOf(now, 'day') - (DAYS_KEPT[interval] - 1) * DAY_MS;
}

export function startsOf({ interval, from, to }: Periods): number[] {
  const length = LENGTH_MS[interval];
  return Array.from({ length: (to - from) / length }, (_, index) => from + index * length);
}

/** Widens a range to whole periods. One that is longer than figures are kept is cut to the days that can have any. */
export function periodsOf(range: TimeRange, now: number): Periods {
  const end = range.to?.getTime() ?? Math.max(now, range.from?.getTime() ?? now) + 1;
  const start = range.from?.getTime() ?? periodEndOf(end, 'day') - DEFAULT_DAYS * DAY_MS;
  // The spare hour is for a client that asks for the last three days by its own clock.
  const isHourly = end - start < LONGEST_HOURLY_MS + HOUR_MS && start >= oldestKept('hour', now);
  const interval = isHourly ? 'hour' : 'day';
  const [from, to] = [periodStartOf(start, interval), periodEndOf(end, interval)];
  if (to - from <= LIMITS.insightDays * DAY_MS) return { interval, from, to };
  const keptFrom = Math.max(from, oldestKept('day', now));
  return { interval, from: keptFrom, to: Math.max(keptFrom, Math.min(to, periodEndOf(now + 1, 'day'))) };
}

function periodEndOf(end: number, interval: InsightInterval): number {
  return Math.ceil(end / LENGTH_MS[interval]) * LENGTH_MS[interval];
}
