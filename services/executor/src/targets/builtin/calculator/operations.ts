import { Decimal } from 'decimal.js';

/** Twice the digits that are shown, so that 1 / 3 * 3 reads 1. */
export const BigDecimal = Decimal.clone({
  precision: 100,
  toExpNeg: -21,
  toExpPos: 50,
  modulo: Decimal.ROUND_FLOOR,
});

export interface Operation {
  /** The least and the most operands. */
  takes: [number, number];
  /** It sums a series, so an expression may have only a few. */
  slow?: boolean;
  apply(...operands: Decimal[]): Decimal;
}

const unary = (apply: Operation['apply'], slow?: boolean): Operation => ({ takes: [1, 1], apply, slow });
const binary = (apply: Operation['apply'], slow?: boolean): Operation => ({ takes: [2, 2], apply, slow });

/** A result that is too small to hold must not pass for zero. */
const nonZero = (result: Decimal): Decimal => (result.isZero() ? new BigDecimal(NaN) : result);
const power = binary(
  (base, exponent) => (base.isZero() ? base.pow(exponent) : nonZero(base.pow(exponent))),
  true,
);

export const OPERATORS = new Map<string, Operation>([
  ['+', binary((a, b) => a.plus(b))],
  ['-', binary((a, b) => a.minus(b))],
  ['*', binary((a, b) => a.times(b))],
  ['/', binary((a, b) => a.dividedBy(b))],
  ['^', power],
  ['**', power],
]);

export const FUNCTIONS = new Map<string, Operation>([
  ['abs', unary((x) => x.abs())],
  ['ceil', unary((x) => x.ceil())],
  ['exp', unary((x) => nonZero(x.exp()), true)],
  ['floor', unary((x) => x.floor())],
  ['ln', unary((x) => x.ln(), true)],
  ['log10', unary((x) => x.log(10), true)],
  ['max', { takes: [1, Infinity], apply: (...values) => BigDecimal.max(...values) }],
  ['min', { takes: [1, Infinity], apply: (...values) => BigDecimal.min(...values) }],
  ['mod', binary((a, b) => a.mod(b))],
  ['round', { takes: [1, 2], apply: round }],
  ['sqrt', unary((x) => x.sqrt(), true)],
]);

export const CONSTANTS = new Map([
  ['pi', BigDecimal.acos(-1)],
  ['e', BigDecimal.exp(1)],
]);

function round(value: Decimal, places: Decimal = new BigDecimal(0)): Decimal {
  if (!places.isInteger() || places.abs().greaterThan(BigDecimal.precision)) return new BigDecimal(NaN);
  return value.toNearest(BigDecimal.pow(10, places.negated()), Decimal.ROUND_HALF_UP);
}
