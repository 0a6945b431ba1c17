import { DateTime, type DurationLikeObject } from 'luxon';
import type { Json, JsonObject } from '#json';
import type { CallContext } from '../target';
import { type BuiltinTool, checkedArguments, immediateResult } from './builtin-tool';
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

function zoneOf({ time_zone }: Arguments, config: JsonObject, call: CallContext): string {
  return chooseZone(time_zone, config.time_zone as string | undefined, call.timeZone);
}

function momentOf(name: string, text: string | undefined, zone: string): DateTime {
  return text ? readMoment(name, text, zone) : DateTime.now().setZone(zone).startOf('second');
}

/** Days and longer keep the time on the clock across a change of offset; hours and shorter are elapsed time. */
export const getTime: BuiltinTool = {
  prepare(config, call) {
    const args = checkedArguments<Arguments>('get_time', call);
    const zone = zoneOf(args, config, call);
    const shownIn = chooseZone(args.to_time_zone, zone, undefined, 'to_time_zone');
    const time = momentOf('time', args.time, zone)
      .plus(args.add ?? {})
      .setZone(shownIn);
    if (!(time.year >= 1 && time.year <= 9999))
      throw badArgument('add', 'must lead to a year from 1 to 9999');
    return immediateResult({ time: localText(time), weekday: weekdayOf(time), time_zone: shownIn });
  },
};

export const timeBetween: BuiltinTool = {
  prepare(config, call) {
    const args = checkedArguments<Arguments>('time_between', call);
    const zone = zoneOf(args, config, call);
    const [start, end] = [momentOf('start', args.start, zone), momentOf('end', args.end, zone)];
    const period = end.diff(start, [...CALENDAR_UNITS]).toObject() as Json;
    return immediateResult({
      period,
      calendar_days: Math.round(end.startOf('day').diff(start.startOf('day'), 'days').days),
      total_hours: Number(end.diff(start).as('hours').toFixed(4)),
      total_seconds: end.diff(start).as('seconds'),
    });
  },
};
