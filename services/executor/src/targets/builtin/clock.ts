import { DateTime, type DurationLikeObject } from 'luxon';
import type { Json, JsonObject } from '#json';
import { checkedArguments, type LocalCall, localTool } from './builtin-tool';
import { badArgument, chooseZone, localText, readMoment, weekdayOf } from './local-time';

interface Arguments {
  time?: string;
  start?: string;
  end?: string;
  time_zone?: string;
  to_time_zone?: string;
  add?: DurationLikeObject;
}

const CALENDAR_UNITS = ['years', 'months', 'days', 'hours', 'minutes', 'seconds'] as const;

function zoneOf({ time_zone }: Arguments, config: JsonObject, call: LocalCall): string {
  return chooseZone(time_zone, config.time_zone as string | undefined, call.timeZone);
}

function momentOf(name: string, text: string | undefined, zone: string, { now }: LocalCall): DateTime {
  if (text) return readMoment(name, text, zone);
  return (now ? DateTime.fromJSDate(new Date(now)) : DateTime.now()).setZone(zone).startOf('second');
}

/** Days and longer keep the time on the clock across a change of offset; hours and shorter are elapsed time. */
export const getTime = localTool((config, call) => {
  const args = checkedArguments<Arguments>('get_time', call);
  const zone = zoneOf(args, config, call);
  const shownIn = chooseZone(args.to_time_zone, zone, undefined, 'to_time_zone');
  const time = momentOf('time', args.time, zone, call)
    .plus(args.add ?? {})
    .setZone(shownIn);
  if (!(time.year >= 1 && time.year <= 9999)) throw badArgument('add', 'must lead to a year from 1 to 9999');
  return { time: localText(time), weekday: weekdayOf(time), time_zone: shownIn };
});

export const timeBetween = localTool((config, call) => {
  const args = checkedArguments<Arguments>('time_between', call);
  const zone = zoneOf(args, config, call);
  const [start, end] = [momentOf('start', args.start, zone, call), momentOf('end', args.end, zone, call)];
  const period = end.diff(start, [...CALENDAR_UNITS]).toObject() as Json;
  return {
    period,
    calendar_days: Math.round(end.startOf('day').diff(start.startOf('day'), 'days').days),
    total_hours: Number(end.diff(start).as('hours').toFixed(4)),
    total_seconds: end.diff(start).as('seconds'),
  };
});
