import { entriesOf, isJsonObject, type Json, type JsonNumber, parseStoredJson } from '#json';

export type Scalar = string | JsonNumber | boolean;

export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

export interface NamedScalar {
  value: Scalar;
  /** The nearest key above it. */
  name?: string;
}

/** With `isDataKey`, those keys count as strings too. */
export function scalarsIn(
  root: Json,
  rootName?: string,
  isDataKey?: (key: string) => boolean,
): NamedScalar[] {
  const found: NamedScalar[] = [];
  const visit = (value: Json, name: string | undefined): void => {
    if (Array.isArray(value)) return value.forEach((item) => visit(item, name));
    if (!isJsonObject(value)) return void (value !== null && found.push({ name, value }));
    for (const [key, member] of entriesOf(value)) {
      if (isDataKey?.(key)) found.push({ value: key });
      visit(member, key);
    }
  };
  visit(root, rootName);
  return found;
}

/** The text as a value of the scalar's type, or as a string where it is none. */
export function withText(scalar: Scalar, text: string): Scalar {
  if (typeof scalar === 'string') return text;
  if (typeof scalar === 'boolean') return text === 'true';
  return JSON_NUMBER.test(text) ? parseStoredJson<JsonNumber>(text) : text;
}
