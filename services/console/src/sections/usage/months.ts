const MONTH = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });

export const formatMonth = (month: string): string => MONTH.format(new Date(month));
export const today = (): string => new Date().toISOString().slice(0, 10);

/** From this month back to that of `since`, in UTC. */
export function monthsSince(since: string): string[] {
  const months: string[] = [];
  const date = new Date(today().slice(0, 7));
  do {
    months.push(date.toISOString().slice(0, 7));
    date.setUTCMonth(date.getUTCMonth() - 1);
  } while (months.at(-1)! > since.slice(0, 7));
  return months;
}

export function daysOf(month: string): string[] {
  const last = new Date(month);
  last.setUTCMonth(last.getUTCMonth() + 1, 0);
  return Array.from(
    { length: last.getUTCDate() },
    (_, index) => `${month}-${String(index + 1).padStart(2, '0')}`,
  );
}
