import fc from 'fast-check';
import { feeLinesOf } from './statements';

const period = (since, monthly_fee_micros) => ({
  since: new Date(since).toISOString(),
  plan: 'p',
  monthly_fee_micros,
});

test('each fee is paid for its share of the month', () => {
  const periods = [period('2027-03-20', 3000), period('2027-04-11', 6000), period('2027-05-01', 9000)];
  const amounts = (month) => feeLinesOf(periods, month).map((line) => line.amount_micros);
  expect(['2027-02', '2027-03', '2027-04', '2027-12'].map(amounts)).toEqual([
    [],
    [1162],
    [1000, 4000],
    [9000],
  ]);
});

test('however a month at one fee is split, the parts add up to that fee', () => {
  const moments = fc.array(fc.integer({ min: Date.UTC(2028, 0, 20), max: Date.UTC(2028, 2, 10) }));
  const property = fc.property(moments, fc.maxSafeNat(), (times, fee) => {
    const periods = [0, ...times.sort((a, b) => a - b)].map((time) => period(time, fee));
    expect(feeLinesOf(periods, '2028-02').reduce((sum, line) => sum + line.amount_micros, 0)).toBe(fee);
  });
  fc.assert(property, { seed: 1 });
});

test("a deleted tenant's fee ends with it", () => {
  const periods = [period('2027-03-01', 3000)];
  const amounts = (month) =>
    feeLinesOf(periods, month, '2027-04-11T00:00:00Z').map((line) => line.amount_micros);
  expect(['2027-03', '2027-04', '2027-05'].map(amounts)).toEqual([[3000], [1000], []]);
});
