import fc from 'fast-check';
import { amountText, readAmount } from './amount-text';

test.each([
  ['0.15', 'money', 150_000],
  [' 1,234.5 ', 'money', 1_234_500_000],
  ['.000001', 'money', 1],
  ['1.005', 'money', 1_005_000],
  ['0', 'count', 0],
  ['1,000,000', 'count', 1_000_000],
  ['500 MiB', 'bytes', 500 * 2 ** 20],
  ['1.5gb', 'bytes', 1_500_000_000],
  ['1,000 B', 'bytes', 1000],
  ['0', 'bytes', 0],
  [' ', 'count', undefined],
] as const)('%j as %s is %s', (text, kind, value) => {
  expect(readAmount(text, kind)).toEqual({ value });
});

test.each([
  ['1,5', 'money'],
  ['0,150', 'money'],
  ['0.0000001', 'money'],
  ['-1', 'money'],
  ['.', 'money'],
  ['500', 'bytes'],
  ['1,5 GB', 'bytes'],
  ['MiB', 'bytes'],
  ['9000000 TiB', 'bytes'],
  ['1e3', 'count'],
  ['1.5', 'count'],
  ['10.000', 'count'],
  ['9007199254740992', 'count'],
] as const)('%j as %s is refused', (text, kind) => {
  expect(readAmount(text, kind)).toEqual({ error: expect.any(String) });
});

test('every amount survives being shown and read', () => {
  const amounts = fc.oneof(
    fc.maxSafeNat(),
    fc.nat(1000).map((units) => units * 1e6),
  );
  fc.assert(
    fc.property(amounts, fc.constantFrom('count', 'money', 'bytes'), (value, kind) => {
      expect(readAmount(amountText(value, kind), kind)).toEqual({ value });
    }),
    { seed: 1 },
  );
});
