import { DateTime } from 'luxon';
import { invalidField } from '#contracts';

const DAY = /^(?!0000)\d{4}-\d\d-\d\d$/;
const TIME = /^(?!0000)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/i;

/** Both ends are included, and so is all of a day. */
export function timeRangeOf(query: { from?: string; to?: string }): { from?: Date; to?: Date } {
  const from = query.from === undefined ? undefined : parseTime(query.from, 'from');
  const to = query.to === undefined ? undefined : parseTime(query.to, 'to');
  if (from && to && to < from) throw invalidField('to', 'must not be before from');
  return { from, to };
}

function parseTime(text: string, field: 'from' | 'to'): Date {
  const isDay = DAY.test(text);
  const time = isDay || TIME.test(text) ? DateTime.fromISO(text.toUpperCase(), { zone: 'utc' }) : undefined;
  if (!time?.isValid) {
    throw invalidField(
      field,
      'must be a day such as 2026-03-01, or a time such as 2026-03-01T09:30:00Z. In a URL, write "+" as %2B',
    );
  }
  return (isDay && field === 'to' ? time.endOf('day') : time).toJSDate();
}
