import { JSON_NUMBER } from './scalars';

/** As `Math.random`. */
export type Random = () => number;

const DIGITS = '0123456789';
const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const SEPARATOR = /[\s\-_.,:/@+()]/;
const HEX = /^(?=.*\d)[\da-f-]{8,}$/i;
const URL_SCHEME = /^https?:\/\//;
const DATE_TIME = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?Z?)?(?=$|[+-]\d\d:\d\d$)/;
const FIFTY_YEARS_MS = 50 * 365 * 86_400_000;

/** A random text with digits, letters and separators where this one has them. It tells nothing else of it. */
export function scramble(text: string, random: Random): string {
  if (text === 'true' || text === 'false') return 'false';
  if (JSON_NUMBER.test(text)) return scrambleNumber(text, random);
  const [time] = DATE_TIME.exec(text) ?? [];
  if (time) {
    const digits = new Date(Math.floor(random() * FIFTY_YEARS_MS)).toISOString();
    return time.replace(/\d/g, (_, at: number) => digits.charAt(at)) + text.slice(time.length);
  }
  const [scheme = ''] = URL_SCHEME.exec(text) ?? [];
  const letters = HEX.test(text) ? LETTERS.slice(0, 6) : LETTERS;
  const hasOnlySeparators = ![...text].some((char) => !SEPARATOR.test(char));
  const rest = text
    .slice(scheme.length)
    .replace(/./gu, (char) =>
      pick(alternativesTo(char, letters) || (hasOnlySeparators ? letters : char), random),
    );
  return scheme + rest;
}

/** The characters that may take this one's place. A separator has none. */
export function alternativesTo(char: string, letters = LETTERS): string {
  if (SEPARATOR.test(char)) return '';
  if (DIGITS.includes(char)) return DIGITS;
  return char === char.toLowerCase() ? letters : letters.toUpperCase();
}

/** No zero comes first or ends a fraction, so the number is written with as many digits. */
function scrambleNumber(text: string, random: Random): string {
  return text.replace(/[\d.]+/, (mantissa) =>
    mantissa.replace(/\d/g, (digit, at: number) => {
      if (at === 0 && mantissa.startsWith('0.')) return digit;
      const isOuter = at === 0 || (at === mantissa.length - 1 && mantissa.includes('.'));
      return pick(isOuter ? DIGITS.slice(1) : DIGITS, random);
    }),
  );
}

function pick(choices: string, random: Random): string {
  return choices.charAt(Math.floor(random() * choices.length));
}
