import { canonicalNumber } from './decimal';
import { isJsonNumber, isJsonObject, type Json } from './json-value';

/** A text, not itself JSON, that is the same exactly for equal values. For sets and fingerprints. */
export function canonicalJson(value: Json): string {
  if (isJsonNumber(value)) return canonicalNumber(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key] as Json)}`);
  return `{${members.join()}}`;
}

/** By value: neither key order nor the way a number is written matters. */
export function jsonEquals(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}
