import type { NodeWait } from '#contracts';
import { formatCountOf } from '../../kit';

export const FIRST_WAIT = { ms: 60_000 };

export const UNIT_MS = { day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1000, millisecond: 1 };
export type TimeUnit = keyof typeof UNIT_MS;
export const TIME_UNITS = Object.keys(UNIT_MS) as TimeUnit[];

const TIME = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short' });

/** The largest that gives a whole number. */
export function unitOf(ms: number): TimeUnit {
  return TIME_UNITS.find((unit) => ms > 0 && ms % UNIT_MS[unit] === 0) ?? 'second';
}

/** In the browser's time zone. A placeholder stays as it is. */
export function formatTime(time: string): string {
  return isTime(time) ? TIME.format(new Date(time)) : time;
}

export function isTime(text: string): boolean {
  return /^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text));
}

export function summaryOfWait({ ms, until }: NodeWait): string {
  if (typeof ms === 'number') return `Waits ${formatCountOf(ms / UNIT_MS[unitOf(ms)], unitOf(ms))}`;
  return until ? `Until ${formatTime(until)}` : `Waits ${ms ?? ''}`.trim();
}
