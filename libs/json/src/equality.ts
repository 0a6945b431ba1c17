import { canonicalNumber, compareNumbers } from './decimal';
import { isJsonNumber, isJsonObject, type Json, type JsonObject } from './json-value';
import { isLazy } from './lazy';
import { ownValue } from './objects';
import { parseStoredJson } from './parse';
import { stringifyJson } from './stringify';

/** A text, not itself JSON, that is the same exactly for equal values. For sets. */
export function canonicalJson(value: Json): string {
  if (isJsonNumber(value)) return canonicalNumber(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = definedKeys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key] as Json)}`);
  return `{${members.join()}}`;
}

/** Sorting the keys of a larger value would stall the process. */
const SORTED_CHARS = 256 * 1024;

/** As `canonicalJson`, but a large value is taken as it was written. */
export function comparableJson(value: Json): string {
  const text = stringifyJson(value);
  return text.length > SORTED_CHARS ? text : canonicalJson(value);
}

/** By value: neither key order nor the way a number is written matters. A lazy value stays text. */
export function jsonEquals(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (isJsonNumber(a)) return isJsonNumber(b) && compareNumbers(a, b) === 0;
  if (!(Array.isArray(a) ? Array.isArray(b) : isJsonObject(a) && isJsonObject(b))) return false;
  if (!isLazy(a) && !isLazy(b)) return haveEqualMembers(a as Json, b as Json);
  const [left, right] = [stringifyJson(a), stringifyJson(b)];
  if (left === right) return true;
  return (
    checksum(left) === checksum(right) && haveEqualMembers(parseStoredJson(left), parseStoredJson(right))
  );
}

/** For two arrays, or two objects. */
function haveEqualMembers(a: Json, b: Json): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => jsonEquals(item, b[index]));
  }
  const [left, right] = [a as JsonObject, b as JsonObject];
  const keys = definedKeys(left);
  return (
    keys.length === definedKeys(right).length &&
    keys.every((key) => jsonEquals(left[key], ownValue(right, key)))
  );
}

function definedKeys(object: JsonObject): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

/** The same for equal values: it ignores the order of the text, and the characters that spell numbers. */
function checksum(json: string): number {
  let sum = 0;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    const spellsNumbers = (code >= 45 && code <= 57) || code === 43 || code === 69 || code === 101;
    if (!spellsNumbers) sum += code;
  }
  return sum;
}
