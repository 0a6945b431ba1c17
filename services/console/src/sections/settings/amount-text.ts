import { BYTE_UNITS } from '../../kit/format';

const MONEY_DECIMALS = 6;
/** Commas are read only as separators of thousands: "1,5" could mean one and a half, and is refused. */
const AMOUNT = /^(\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d*))?$/;
const SIZE = /^([\d,.]+) *(?:([kmgt])(i)?)?b$/i;

export type AmountKind = 'count' | 'money' | 'bytes';

/** Reads typed text as a count, bytes, or micro-units of money, with no rounding. Blank text has no value. */
export function readAmount(text: string, kind: AmountKind): { value?: number; error?: string } {
  if (text.trim() === '') return {};
  if (kind === 'bytes') return readSize(text.trim());
  const match = /\d/.test(text) ? AMOUNT.exec(text.trim()) : null;
  const decimals = kind === 'money' ? MONEY_DECIMALS : 0;
  const fraction = match?.[2] ?? '';
  if (!match || fraction.length > decimals) {
    return {
      error:
        kind === 'money'
          ? 'Enter an amount such as 2.50, with at most six decimals.'
          : 'Enter a whole number, such as 1000.',
    };
  }
  const value = Number(match[1]!.replaceAll(',', '') + fraction.padEnd(decimals, '0'));
  return Number.isSafeInteger(value) ? { value } : { error: 'This is too large.' };
}

/** Only 0 may lack a unit: a bare 500 is more likely a slip than 500 bytes. */
function readSize(text: string): { value?: number; error?: string } {
  const [, number = '', prefix = '', binary] = SIZE.exec(text === '0' ? '0 B' : text) ?? [];
  if (!/\d/.test(number) || !AMOUNT.test(number))
    return { error: 'Enter a size with its unit, such as 500 MiB.' };
  const power = prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0;
  const value = Math.round(Number(number.replaceAll(',', '')) * (binary ? 1024 : 1000) ** power);
  return Number.isSafeInteger(value) ? { value } : { error: 'This is too large.' };
}

/** In the largest unit that loses nothing. */
function sizeText(bytes: number): string {
  const units = BYTE_UNITS.flatMap((unit, power) => [
    { unit: unit.replace('i', ''), size: 1000 ** power },
    { unit, size: 1024 ** power },
  ]);
  const { unit, size } = units.findLast((each) => each.size <= bytes && bytes % each.size === 0) ?? units[0]!;
  return `${bytes / size} ${unit}`;
}

/** The text that `readAmount` reads back as the same value. */
export function amountText(value: number | undefined, kind: AmountKind): string {
  if (value === undefined) return '';
  if (kind === 'count') return String(value);
  if (kind === 'bytes') return sizeText(value);
  const digits = String(value).padStart(MONEY_DECIMALS + 1, '0');
  return `${digits.slice(0, -MONEY_DECIMALS)}.${digits.slice(-MONEY_DECIMALS)}`.replace(/\.?0*$/, '');
}
