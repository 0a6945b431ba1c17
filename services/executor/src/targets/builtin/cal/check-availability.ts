import { DateTime, type Interval } from 'luxon';
import type { CalConfig } from '#contracts';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { valueAt } from '#placeholders';
import type { BuiltinTool } from '../builtin-tool';
import { chooseZone, localText, readPeriod, weekdayOf } from '../local-time';
import { calApi, eventTypeOf, givenText, unreadable } from './cal-api';

const MAX_TIMES = 200;

type Day = { date: string; weekday: string; utc_offset: string; times: string[] };

/** The starts in a reply of `GET /v2/slots`, or nothing if it is some other document. */
function startsIn(reply: Json, zone: string): DateTime[] | undefined {
  const days = valueAt(reply, 'data');
  if (!isJsonObject(days)) return undefined;
  const starts = Object.values(days)
    .flat()
    .map((slot) => (typeof slot === 'string' ? slot : valueAt(slot, 'start')))
    .map((start) => DateTime.fromISO(typeof start === 'string' ? start : '', { zone }));
  return starts.every((start) => start.isValid) ? starts : undefined;
}

/** Cal.com stretches an end at midnight over the next day, so what it gives is cut to the period. */
export function freeTimes(starts: DateTime[], period: Interval, zone: string): JsonObject {
  const within = starts.filter((start) => period.contains(start)).sort((a, b) => +a - +b);
  const days: Day[] = [];
  for (const start of within.slice(0, MAX_TIMES)) {
    const [date, utc_offset] = [start.toFormat('yyyy-MM-dd'), start.toFormat('ZZ')];
    if (days.at(-1)?.date !== date || days.at(-1)?.utc_offset !== utc_offset) {
      days.push({ date, weekday: weekdayOf(start), utc_offset, times: [] });
    }
    days.at(-1)?.times.push(start.toFormat('HH:mm'));
  }
  const next = within[MAX_TIMES];
  return {
    time_zone: zone,
    days,
    ...(days.length === 0 && { note: 'Nothing is free in this period. Try other days.' }),
    ...(next && { more_from: localText(next) }),
  };
}

export const checkAvailability: BuiltinTool = {
  prepare(filled, { input, timeZone }) {
    const config = filled as CalConfig;
    const zone = chooseZone(givenText(input.time_zone), givenText(config.time_zone), timeZone);
    const period = readPeriod(givenText(input.start) ?? '', givenText(input.end) ?? '', zone);
    const query = {
      ...eventTypeOf(config),
      start: period.start.toUTC().toISO(),
      end: period.end.toUTC().toISO(),
      timeZone: zone,
    };
    return {
      async send(attempt) {
        const result = await calApi(config, attempt)('slots', query);
        if (result.kind !== 'succeeded') return result;
        const starts = startsIn(result.output, zone);
        if (!starts) return unreadable('slots', result.httpStatus);
        return { ...result, output: freeTimes(starts, period, zone) };
      },
    };
  },
};
