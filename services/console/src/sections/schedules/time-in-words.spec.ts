import { timeInWords } from './time-in-words';

test.each([
  ['2027-03-28T00:00:00Z', 'Europe/Oslo', 'tomorrow at 01:00'],
  ['2027-03-28T00:00:00Z', 'America/New_York', 'today at 20:00'],
  ['2027-03-28T00:00:05Z', 'Asia/Tokyo', 'today at 09:00:05'],
  ['2027-03-28T22:00:00Z', 'Europe/Oslo', 'Monday 29 March at 00:00'],
  ['2027-03-26T12:00:00Z', 'UTC', 'yesterday at 12:00'],
  ['2028-02-29T00:00:00Z', 'UTC', 'Tuesday 29 February 2028 at 00:00'],
])('%s in %s is %s', (time, zone, words) => {
  expect(timeInWords(time, zone, Date.parse('2027-03-27T22:30:00Z'))).toBe(words);
});
