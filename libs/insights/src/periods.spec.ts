import { timeRangeOf } from '#contracts';
import { periodsOf } from '.';

const NOW = Date.parse('2020-03-10T12:30:00Z');

test.each([
  [{}, 'day', '2020-02-10T00', '2020-03-11T00'],
  [{ to: '2020-01-30' }, 'day', '2020-01-01T00', '2020-01-31T00'],
  [{ from: '2020-03-09T12:30:00Z' }, 'hour', '2020-03-09T12', '2020-03-10T13'],
  [{ from: '2020-03-07T12:29:00Z' }, 'hour', '2020-03-07T12', '2020-03-10T13'],
  [{ from: '2020-03-06T12:30:00Z' }, 'day', '2020-03-06T00', '2020-03-11T00'],
  [{ from: '2020-03-01T01:00:00+02:00', to: '2020-03-01' }, 'hour', '2020-02-29T23', '2020-03-02T00'],
  [{ from: '2020-01-01', to: '2020-01-01' }, 'day', '2020-01-01T00', '2020-01-02T00'],
  [{ from: '2020-04-01' }, 'hour', '2020-04-01T00', '2020-04-01T01'],
  [{ from: '2000-01-01', to: '2999-01-01' }, 'day', '2019-02-05T00', '2020-03-11T00'],
  [{ from: '2000-01-01', to: '2010-01-01' }, 'day', '2019-02-05T00', '2019-02-05T00'],
])('reads %j by the %s from %s to %s', (query, interval, from, to) => {
  const timeOf = (hour: string) => Date.parse(`${hour}:00:00Z`);

  expect(periodsOf(timeRangeOf(query), NOW)).toEqual({ interval, from: timeOf(from), to: timeOf(to) });
});
