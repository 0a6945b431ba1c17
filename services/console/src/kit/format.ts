import type { JsonNumber } from '#json';

const COUNT = new Intl.NumberFormat('en');
const MONEY = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 6 });
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const SIZE = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

/** Each is 1,024 times the one before. */
export const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export function formatCount(count: JsonNumber): string {
  return COUNT.format(String(count) as `${number}`);
}

/** "1 tool", or "1,233 tools". */
export function formatCountOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  let [amount, unit] = [bytes, 0];
  for (; amount >= 1024 && unit < BYTE_UNITS.length - 1; unit++) amount /= 1024;
  return `${SIZE.format(amount)} ${BYTE_UNITS[unit]}`;
}

/** Without a symbol, as prices are in a currency of the tenant's choice. Rounded, 0.048 would seem to reach 0.05. */
export function formatMoney(micros: JsonNumber | bigint): string {
  // A decimal string is formatted exactly, so lines add up to their totals, even past 2^53.
  return MONEY.format(`${String(micros)}e-6` as `${number}`);
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** In UTC. */
export function formatDay(time: string): string {
  return DAY.format(new Date(time));
}

/** How a chart writes its amounts: in full, and on an axis. */
export interface Unit {
  format: (amount: number) => string;
  formatShort: (amount: number) => string;
}

export const UNITS = {
  count: { format: formatCount, formatShort: (count) => SHORT.format(count) },
  money: { format: formatMoney, formatShort: (micros) => SHORT.format(micros / 1e6) },
  duration: {
    format: formatDuration,
    formatShort: (ms) => (ms < 1000 ? `${ms} ms` : `${SHORT.format(ms / 1000)} s`),
  },
} satisfies Record<string, Unit>;

/** `awaiting_approval` gives "Awaiting approval". */
export function sentenceOf(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');
}
