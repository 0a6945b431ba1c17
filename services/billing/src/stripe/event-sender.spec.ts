import { eventTimeOf } from './event-sender';

test.each([
  ['2027-12-15T10:00:00.900Z', '2027-12-15T10:00:00.000Z'],
  ['2028-01-01T00:00:00.000Z', '2027-12-31T23:59:59.000Z'],
  ['2028-01-01T00:44:59.000Z', '2027-12-31T23:59:59.000Z'],
  ['2028-01-01T00:45:00.000Z', '2028-01-01T00:45:00.000Z'],
])("December's usage that is sent at %s is dated %s", (now, dated) => {
  expect(eventTimeOf('2027-12', Date.parse(now)).toISOString()).toBe(dated);
});
