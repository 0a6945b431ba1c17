import fc from 'fast-check';
import { IANAZone } from 'luxon';
import { cronInWords } from './cron-in-words';
import { DueTimes } from './due-times';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

function timesAfter(cron: string, time_zone: string, after: string, count: number): string[] {
  const times = new DueTimes({ cron, time_zone });
  let last = Date.parse(`${after}Z`);
  return Array.from({ length: count }, () =>
    new Date((last = times.firstAfter(last))).toISOString().slice(5, 16),
  );
}

test.each([
  ['30 2 * * *', 'Europe/Oslo', '2027-03-27T00:00', ['03-27T01:30', '03-28T01:30', '03-29T00:30']],
  ['30 2 * * *', 'Europe/Oslo', '2027-10-30T12:00', ['10-31T00:30', '11-01T01:30']],
  ['30 2 * * *', 'Europe/Oslo', '2027-10-31T01:10', ['11-01T01:30']],
  ['30 2,3 * * *', 'Europe/Oslo', '2027-03-27T12:00', ['03-28T01:30', '03-29T00:30']],
  ['0 * * * *', 'Europe/Oslo', '2027-10-30T23:30', ['10-31T00:00', '10-31T01:00', '10-31T02:00']],
  ['* * * * *', 'Europe/Oslo', '2027-03-28T00:58', ['03-28T00:59', '03-28T01:00', '03-28T01:01']],
  ['15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T00:00', ['10-02T15:45', '10-03T15:15']],
  ['0 0 * * *', 'America/Santiago', '2025-09-06T12:00', ['09-07T04:00', '09-08T03:00']],
  ['30 2 28 3 *', 'Europe/Oslo', '2026-11-01T00:00', ['03-28T01:30', '03-28T00:30']],
  ['0 0 13 * FRI', 'UTC', '2027-01-07T00:00', ['01-08T00:00', '01-13T00:00', '01-15T00:00']],
  ['0 0 L * *', 'UTC', '2028-02-01T00:00', ['02-29T00:00', '03-31T00:00']],
  ['0 0 * * 1#2', 'UTC', '2027-01-01T00:00', ['01-11T00:00', '02-08T00:00']],
  ['0 0 * * 5L', 'UTC', '2027-01-01T00:00', ['01-29T00:00', '02-26T00:00']],
  ['0 0 29 2 *', 'UTC', '2096-03-01T00:00', ['02-29T00:00']],
])('"%s" in %s after %s', (cron, zone, after, expected) => {
  expect(timesAfter(cron, zone, after, expected.length)).toEqual(expected);
});

const CHANGES = [
  ['Europe/Oslo', '2025-03-30T01:00Z', '2025-10-26T01:00Z'],
  ['America/New_York', '2025-03-09T07:00Z', '2025-11-02T06:00Z'],
  ['Australia/Lord_Howe', '2025-04-05T15:00Z', '2025-10-04T15:30Z'],
  ['America/Santiago', '2025-04-06T03:00Z', '2025-09-07T04:00Z'],
  ['America/Havana', '2025-03-09T05:00Z', '2025-11-02T05:00Z'],
  ['Antarctica/Troll', '2025-03-30T01:00Z', '2025-10-26T01:00Z'],
].flatMap(([zone, ...instants]) => instants.map((instant) => [zone!, instant] as const));

test.each(CHANGES)(
  'it agrees with a walk over every minute around the change in %s at %s',
  (time_zone, instant) => {
    const change = Date.parse(instant);
    const [before, after] = [change - 1, change].map(
      (at) => IANAZone.create(time_zone).offset(at) * MINUTE,
    ) as [number, number];
    expect(before).not.toBe(after);
    const minutes = Array.from({ length: 6000 }, (_, index) => change + (index - 3000) * MINUTE);

    const walk = (hours: number[] | undefined, chosen: number[]): number[] => {
      const matches = (clock: number) =>
        chosen.includes((clock % HOUR) / MINUTE) && (hours?.includes(Math.floor(clock / HOUR) % 24) ?? true);
      return minutes.filter((at) => {
        if (at < change) return matches(at + before);
        if (!hours) return matches(at + after);
        const isRepeated = at + after < change + before;
        const wasSkipped = at + before < change + after;
        return (!isRepeated && matches(at + after)) || (wasSkipped && matches(at + before));
      });
    };

    const someHours = fc.option(fc.subarray([0, 1, 2, 3, 4, 12, 23], { minLength: 1 }), {
      nil: undefined,
      freq: 3,
    });
    const someMinutes = fc.subarray([0, 1, 15, 20, 29, 30, 40, 59], { minLength: 1 });
    const near = fc.integer({ min: -3 * HOUR, max: 3 * HOUR });
    const start = fc.oneof(near, near, fc.integer({ min: -26 * HOUR, max: 20 * HOUR }));
    const span = fc.integer({ min: 0, max: 26 * HOUR });
    const property = fc.property(someHours, someMinutes, start, span, (hours, chosen, offset, length) => {
      const times = new DueTimes({ cron: `${chosen.join()} ${hours?.join() ?? '*'} * * *`, time_zone });
      const from = change + offset;
      const expected = walk(hours, chosen).filter((at) => at > from);
      let last = from;
      const first = expected.slice(0, 6);
      expect(first.map(() => (last = times.firstAfter(last)))).toEqual(first);
      expect(times.lastBetween(from, from + length)).toBe(expected.findLast((at) => at <= from + length));
    });
    fc.assert(property, { seed: change, numRuns: 25 });
  },
);

test.each([
  ['* * * *', 'it has 4'],
  ['0 0 0 1 1 * 2030', 'it has 7'],
  ['@daily', 'it has 1'],
  ['60 * * * *', '"60" for the minute, which takes 0-59'],
  ['0 24 * * *', '"24" for the hour'],
  ['0 0 0 * *', '"0" for the day of the month'],
  ['0 0 1 13 *', '"13" for the month'],
  ['0 0 * * 8', '"8" for the day of the week'],
  ['0 0 * * FUN', '"FUN" for the day of the week'],
  ['H * * * *', '"H" for the minute'],
  ['*/0 * * * *', '"*/0" for the minute'],
  ['0 22-2 * * *', '"22-2" for the hour'],
  ['0 0 30 2 *', 'never occurs'],
  ['0 0 31 4,6 *', 'never occurs'],
])('"%s" is refused', (cron, cause) => {
  expect(() => timesAfter(cron, 'UTC', '2027-01-01T00:00', 1)).toThrow(cause);
});

test.each([
  ['0 2 * * *', 'At 02:00'],
  ['* * * * * *', 'Every second'],
  ['*/15 * * * *', 'Every 15 minutes'],
  ['*/25 * * * *', 'At 0, 25, and 50 minutes past the hour'],
  ['0 9 * * mon-fri', 'At 09:00, Monday through Friday'],
  ['0 9 * * 7', 'At 09:00, only on Sunday'],
  ['0 9 13 * 5', 'At 09:00, on day 13 of the month, and on Friday'],
  ['0 9 1-31 * 5', 'At 09:00'],
  ['0 9 */10 * *', 'At 09:00, on day 1, 11, 21, and 31 of the month'],
  ['0 9 * 6 MON', 'At 09:00, only on Monday, only in June'],
  ['0 9 * 2 *', 'At 09:00, only in February'],
  ['0 9 L * ?', 'At 09:00, on the last day of the month'],
  ['0 9 * * 1#2', 'At 09:00, on the second Monday of the month'],
  ['0 9 * * 5L', 'At 09:00, on the last Friday of the month'],
])('"%s" is "%s"', (cron, words) => {
  expect(cronInWords(cron)).toBe(words);
});
