import { DateTime, IANAZone, Interval } from 'luxon';
import { InvalidArguments, UnsendableCall } from '../../calls/failures';

const DAY = /^\d{4}-\d\d-\d\d$/;
const DAY_AND_TIME = /^\d{4}-\d\d-\d\d[T ](\d\d:\d\d)(?::\d\d(?:\.\d{1,9})?)?(Z|[+-]\d\d(?::?\d\d)?)?$/i;

export function badArgument(name: string, rule: string): UnsendableCall {
  return new InvalidArguments(`${name} ${rule}.`, [{ field: name }]);
}

/** The zone that the model names, or else the tool's, or else the agent's. */
export function chooseZone(
  asked?: string,
  configured?: string,
  agents?: string,
  argument = 'time_zone',
): string {
  const zone = asked || configured || agents || 'UTC';
  if (IANAZone.isValidZone(zone)) return zone;
  const rule = 'must be an IANA time zone, such as Europe/Oslo';
  throw asked
    ? badArgument(argument, rule)
    : new UnsendableCall('invalid_target', `config.time_zone ${rule}.`);
}

function read(name: string, text: string, zone: string): DateTime<true> {
  const time = DateTime.fromISO(text.replace(' ', 'T').toUpperCase(), { zone });
  if (time.isValid && (DAY.test(text) || DAY_AND_TIME.test(text))) return time;
  throw badArgument(name, 'must be a real date in ISO 8601, such as 2027-03-02 or 2027-03-02T09:30');
}

/** A bare date covers its whole local day, however many hours that has. A time at the end is included. */
export function readPeriod(start: string, end: string, zone: string): Interval<true> {
  const last = read('end', end, zone);
  const after = DAY.test(end) ? last.plus({ days: 1 }).startOf('day') : last.plus({ seconds: 1 });
  const period = Interval.fromDateTimes(read('start', start, zone), after);
  if (!period.isValid || period.isEmpty()) throw badArgument('end', 'must not be before start');
  return period;
}

export function readStart(text: string, zone: string): DateTime<true> {
  const time = readMoment('start', text, zone);
  if (DAY.test(text)) throw badArgument('start', 'needs a time of day, as in 2027-03-02T09:30');
  return time;
}

/** Refuses a local time that the clocks skip or repeat, because a guess would give the wrong hour. */
export function readMoment(name: string, text: string, zone: string): DateTime<true> {
  const time = read(name, text, zone);
  const [, clock, offset] = DAY_AND_TIME.exec(text) ?? [];
  if (!clock || offset) return time;
  if (time.toFormat('HH:mm') !== clock) {
    throw badArgument(name, `is not a time in ${zone}: the clocks skip it on that day`);
  }
  const offsets = time.getPossibleOffsets().map((each) => each.toFormat('ZZ'));
  if (offsets.length === 1) return time;
  throw badArgument(name, `comes twice in ${zone} on that day: add ${offsets.join(' or ')}`);
}

export function localText(time: DateTime): string {
  return time.toFormat("yyyy-MM-dd'T'HH:mm:ssZZ");
}

/** Models often get this wrong when they work it out from a date. */
export function weekdayOf(time: DateTime): string {
  return time.toFormat('cccc', { locale: 'en' });
}
