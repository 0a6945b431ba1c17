import fc from 'fast-check';
import { UnsendableCall } from '../../../calls/failures';
import { calculate } from './calculator';

test.each([
  ['0.1 + 0.2', '0.3'],
  ['7300000000000000123 + 1', '7300000000000000124'],
  ['1 / 3 * 3', '1'],
  ['2 / 3', `0.${'6'.repeat(49)}7`],
  ['2 ^ 100', '1267650600228229401496703205376'],
  ['-2^2', '-4'],
  ['(-2)^2', '4'],
  ['2 * -3 ** 2', '-18'],
  ['2^3^2', '512'],
  ['2^-1^2', '0.5'],
  ['10 - 4 - 3', '3'],
  ['round(1.005, 2)', '1.01'],
  ['round(-2.5)', '-3'],
  ['round(1250, -2)', '1300'],
  ['mod(-7, 3)', '2'],
  ['sqrt(2)^2 × log10(1000)', '6'],
  ['round(PI, 5) + max(1, 2.5e1)', '28.14159'],
  ['ln(1e300 * 7) - ln(1e300 * 7)', '0'],
])('%s is %s', (expression, result) => expect(calculate(expression)).toBe(result));

test.each([
  ['1 / 0', 'no value'],
  ['sqrt(-1)', 'no value'],
  ['9^9^9^9', 'no value'],
  ['0.5^1e900', 'no value'],
  ['exp(1e900)', 'no value'],
  ['mod(1e999999999, 7)', 'no value'],
  ['round(1, 1e9)', 'no value'],
  [Array(21).fill('ln(2)').join('+'), 'at most 20'],
  ['200 * 15% + 3', 'cannot use "%"'],
  ['1,000 + 1', 'one sum'],
  ['2 (3)', 'expression'],
  ['', 'one sum'],
  ['(1 + 2', 'cannot be read'],
  ['constructor', 'cannot use'],
  ['pi.constructor(1)', 'one sum'],
  ['sqrt(1, 2)', 'wrong number'],
])('%s is refused', (expression, reason) => expect(() => calculate(expression)).toThrow(reason));

test('any text gives a number or a refusal', () => {
  const parts = [
    '1',
    '0',
    '9e999',
    '1e-999',
    '.5',
    ' ',
    ...'+-*/^(),.[?"',
    'ln(',
    'exp(',
    'mod(',
    'round(',
    'e',
  ];
  const check = (chosen) => {
    try {
      return /^-?\d/.test(calculate(chosen.join('')));
    } catch (error) {
      return error instanceof UnsendableCall;
    }
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...parts), { maxLength: 8 }), check), {
    seed: 1,
    numRuns: 2000,
  });
});
