import { ExactNumber, hasRoundedNumber, isLazy, stringifyJson } from '#json';

export interface Measure {
  /** Roughly the length of the value as JSON. */
  size: number;
  hasExactNumber: boolean;
  hasLazyPart: boolean;
}

export function measure(
  value: unknown,
  total: Measure = { size: 0, hasExactNumber: false, hasLazyPart: false },
): Measure {
  total.size += 2;
  if (typeof value === 'string') total.size += value.length;
  else if (value instanceof ExactNumber) {
    total.size += value.digits.length;
    total.hasExactNumber = true;
  } else if (isLazy(value)) {
    const text = stringifyJson(value);
    total.size += text.length;
    total.hasExactNumber ||= hasRoundedNumber(text);
    total.hasLazyPart = true;
  } else if (Array.isArray(value)) for (const item of value) measure(item, total);
  else if (typeof value === 'object' && value !== null) {
    for (const key in value) {
      total.size += key.length;
      measure((value as Record<string, unknown>)[key], total);
    }
  }
  return total;
}

/** Past this size only a value's first fault is reported, as a list of all could outgrow the value. */
export const MAX_FULLY_EXPLAINED_SIZE = 64 * 1024;
