import { ExactNumber, type JsonNumber } from './json-value';

/** sign × 0.digits × 10^magnitude. `digits` has no zero at either end, so zero has none at all. */
interface Decimal {
  sign: number;
  digits: string;
  magnitude: number;
}

function decimalOf(number: JsonNumber | string): Decimal {
  const [mantissa = '', exponent = '0'] = String(number).split(/e/i);
  const [whole = '', fraction = ''] = mantissa.replace('-', '').split('.');
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return { sign: 0, digits: '', magnitude: 0 };
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return {
    sign: mantissa.startsWith('-') ? -1 : 1,
    digits: all.slice(first, end),
    magnitude: whole.length - first + Number(exponent),
  };
}

/** The same text for every way of writing one value. */
export function canonicalNumber(number: JsonNumber): string {
  if (typeof number === 'number') return String(number);
  const double = Number(number.digits);
  return isExactly(double, number.digits) ? String(double) : scientific(number.digits);
}

function isExactly(double: number, digits: string): boolean {
  return Number.isFinite(double) && scientific(double) === scientific(digits);
}

function scientific(number: number | string): string {
  const { sign, digits, magnitude } = decimalOf(number);
  return `${sign < 0 ? '-' : ''}0.${digits}e${magnitude}`;
}

/** A double where it gives the value back, and never for an integer past the safe range. */
export function numberFrom(digits: string): JsonNumber {
  const double = Number(digits);
  // Any 15 digits survive in a double, unless the exponent is near the ends of its range.
  if (digits.length <= 15 && Math.abs(double) > 1e-300 && Math.abs(double) < 1e300) return double;
  if (Math.abs(double) > Number.MAX_SAFE_INTEGER && !/[.e]/i.test(digits)) {
    return new ExactNumber(digits);
  }
  if (String(double) === digits) return double;
  return isExactly(double, digits) ? double : new ExactNumber(digits);
}

export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  if (typeof left === 'number' && typeof right === 'number') return Math.sign(left - right);
  const [a, b] = [decimalOf(left), decimalOf(right)];
  if (a.sign !== b.sign) return Math.sign(a.sign - b.sign);
  if (a.magnitude !== b.magnitude) return a.magnitude > b.magnitude ? a.sign : -a.sign;
  if (a.digits === b.digits) return 0;
  return a.digits > b.digits ? a.sign : -a.sign;
}

export function isWholeNumber(number: JsonNumber): boolean {
  const { digits, magnitude } = decimalOf(number);
  return digits.length <= magnitude;
}

/** In decimal, as the numbers were written: 19.99 is a multiple of 0.01. */
export function isMultipleOf(number: JsonNumber, divisor: JsonNumber): boolean {
  if (isSafeInteger(number) && isSafeInteger(divisor) && divisor !== 0) return number % divisor === 0;
  const [a, b] = [decimalOf(number), decimalOf(divisor)];
  if (a.sign === 0 || b.sign === 0) return a.sign === 0;
  const zeros = a.magnitude - a.digits.length - (b.magnitude - b.digits.length);
  if (!(zeros >= 0)) return false;
  // Zeros only supply twos and fives, and the divisor has fewer than four of those to a digit.
  const useful = Math.min(zeros, 4 * b.digits.length);
  return remainderOf(a.digits + '0'.repeat(useful), b.digits) === 0n;
}

function isSafeInteger(number: JsonNumber): number is number {
  return Number.isSafeInteger(number);
}

/** By long division, because reading four million digits as one BigInt takes over a second. */
function remainderOf(digits: string, divisorDigits: string): bigint {
  const divisor = BigInt(divisorDigits);
  const size = Math.max(256, divisorDigits.length);
  const first = digits.length % size;
  let remainder = BigInt(digits.slice(0, first)) % divisor;
  if (first === digits.length) return remainder;
  const shift = 10n ** BigInt(size);
  for (let at = first; at < digits.length; at += size) {
    remainder = (remainder * shift + BigInt(digits.slice(at, at + size))) % divisor;
  }
  return remainder;
}
