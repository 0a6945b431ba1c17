import { DateTime } from 'luxon';
import type { SystemContext } from '#contracts';
import type { JsonObject } from '#json';

const DAY = 'cccc, LLLL d, yyyy';
const CALENDAR_DAYS = 14;
const LOCAL_TIME = Symbol('local time');

type Timed = { [LOCAL_TIME](): DateTime };

function fromLocalTime(describe: (local: DateTime) => string): PropertyDescriptor {
  return {
    get(this: Timed) {
      return describe(this[LOCAL_TIME]());
    },
  };
}

/** Worked out only when named, because every call makes a scope and few read these. */
const ON_DEMAND = {
  time: fromLocalTime((local) => local.toFormat(`${DAY} 'at' h:mm a ZZZZ`)),
  hour: fromLocalTime(({ hour, minute }) => String(Math.floor((hour + minute / 60) * 100) / 100)),
  calendar: fromLocalTime(calendarFrom),
};

/** Stands in for the times where two calls are compared. */
export const TIMELESS: JsonObject = { now: '', time: '', hour: '', calendar: '' };

/** What `{system.*}` reads. `now` is RFC 3339 with the zone's offset, to the second. */
export function systemScope(context: SystemContext, actualTime: Date): JsonObject {
  const now = context.now === undefined ? actualTime : new Date(context.now);
  const scope: JsonObject = { now: timeIn(context.time_zone, now) };
  for (const key of ['conversation_id', 'user', 'from', 'to'] as const) {
    const value = context[key];
    if (value !== undefined) scope[key] = value;
  }
  const local = (): DateTime =>
    DateTime.fromJSDate(now, { zone: context.time_zone ?? 'UTC' }).setLocale('en-US');
  return Object.defineProperties(Object.defineProperty(scope, LOCAL_TIME, { value: local }), ON_DEMAND);
}

function calendarFrom(today: DateTime): string {
  const line = (days: number): string => today.plus({ days }).toFormat(`${DAY} ZZZZ`);
  return Array.from({ length: CALENDAR_DAYS }, (_, days) => line(days) + (days ? '' : ' (Today)')).join('\n');
}

function timeIn(zone: string | undefined, now: Date): string {
  const local = zone && DateTime.fromJSDate(now, { zone }).toISO({ precision: 'second' });
  return local || `${now.toISOString().slice(0, 19)}Z`;
}
