const DAY_MS = 86_400_000;
const NEAR_DAYS = new Map([
  [-1, 'yesterday'],
  [0, 'today'],
  [1, 'tomorrow'],
]);

export const ownTimeZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** What a clock in the zone shows, as a date whose UTC fields hold it. */
function clockIn(timeZone: string, instant: number): Date {
  const text = new Date(instant).toLocaleString('sv-SE', { timeZone });
  return new Date(`${text.replace(' ', 'T')}Z`);
}

/** Such as "tomorrow at 02:00", by the calendar and the clock of the zone. */
export function timeInWords(time: string, timeZone: string, now: number): string {
  const [due, present] = [clockIn(timeZone, Date.parse(time)), clockIn(timeZone, now)];
  const days = Math.floor(due.getTime() / DAY_MS) - Math.floor(present.getTime() / DAY_MS);
  const part = (options: Intl.DateTimeFormatOptions): string =>
    due.toLocaleDateString('en-GB', { ...options, timeZone: 'UTC' });
  const year = due.getUTCFullYear() === present.getUTCFullYear() ? undefined : 'numeric';
  const day =
    NEAR_DAYS.get(days) ?? `${part({ weekday: 'long' })} ${part({ day: 'numeric', month: 'long', year })}`;
  return `${day} at ${due.toISOString().slice(11, due.getUTCSeconds() === 0 ? 16 : 19)}`;
}
