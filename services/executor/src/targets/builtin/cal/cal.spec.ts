import fc from 'fast-check';
import { DateTime } from 'luxon';
import { chooseZone, readPeriod, readStart } from '../local-time';
import { freeTimes } from './check-availability';
import { isMadeBy } from './find-booking';

test("the model's zone comes before the tool's, and that before the agent's", () => {
  expect(chooseZone('Asia/Tokyo', 'Europe/Oslo', 'America/Lima')).toBe('Asia/Tokyo');
  expect(chooseZone(undefined, 'Europe/Oslo', 'America/Lima')).toBe('Europe/Oslo');
  expect(chooseZone(undefined, undefined, 'America/Lima')).toBe('America/Lima');
  expect(chooseZone()).toBe('UTC');
});

test('a listed time lies in its own day, and reads back as the same moment', () => {
  // Santiago and Havana change their clocks at midnight, and Lord Howe by half an hour.
  const zones = fc.constantFrom('America/Santiago', 'America/Havana', 'Australia/Lord_Howe', 'Europe/Oslo');
  const changes = ['03-14', '03-28', '04-04', '09-05', '10-03', '10-31', '11-07'];
  const moments = fc
    .tuple(fc.constantFrom(...changes), fc.integer({ min: -24, max: 24 }))
    .map(([day, halves]) => Date.parse(`2027-${day}T00:00Z`) + halves * 1_800_000);
  fc.assert(
    fc.property(zones, moments, (zone, moment) => {
      const slot = DateTime.fromMillis(moment, { zone });
      const { days }: any = freeTimes([slot], readPeriod(slot.toISODate()!, slot.toISODate()!, zone), zone);
      const [{ date, times, utc_offset }] = days;
      expect(+readStart(`${date}T${times[0]}${utc_offset}`, zone)).toBe(moment);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

test('a seat is known by the metadata of its attendee', () => {
  const booking = {
    metadata: { toolbus_call_id: 'first' },
    attendees: [{ metadata: { toolbus_call_id: 'second' } }],
  };
  expect(['first', 'second', 'third'].map((id) => isMadeBy(id, booking))).toEqual([true, true, false]);
});
