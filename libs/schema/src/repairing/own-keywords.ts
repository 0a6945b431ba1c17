// Ajv checks only whole schemas, and choosing among readings needs an answer for each place. Ajv has the last word.
import type { Format } from 'ajv';
import { compareNumbers, isJsonNumber, isWholeNumber, type Json, jsonEquals, type JsonObject } from '#json';
import { ownValue } from '#json';
import { CHECKED_FORMATS } from '../checking/user-ajv';
import { listIn } from '../structure/subschemas';

/** Whether a value has the type, and is within the choices and bounds, that this very schema names. */
export function meetsOwnKeywords(
  schema: JsonObject,
  value: Json,
  matches: (pattern: string, text: string) => boolean,
): boolean {
  const { type, pattern, format } = schema;
  if (type !== undefined && ![type].flat().some((name) => hasType(value, name))) return false;
  if (schema.const !== undefined && !jsonEquals(schema.const, value)) return false;
  if (schema.enum && !listIn(schema.enum).some((choice) => jsonEquals(choice, value))) return false;
  if (Array.isArray(value)) return isWithin(value.length, schema.minItems, schema.maxItems);
  if (isJsonNumber(value))
    return (
      isWithin(value, schema.minimum, schema.maximum) &&
      isWithin(value, schema.exclusiveMinimum, schema.exclusiveMaximum, 1)
    );
  if (typeof value !== 'string') return true;
  return (
    ((schema.minLength ?? schema.maxLength) === undefined ||
      isWithin([...value].length, schema.minLength, schema.maxLength)) &&
    (typeof pattern !== 'string' || matches(pattern, value)) &&
    (typeof format !== 'string' || hasFormat(value, ownValue<Format>(CHECKED_FORMATS, format)))
  );
}

function hasType(value: Json, type: unknown): boolean {
  if (isJsonNumber(value)) return type === 'number' || (type === 'integer' && isWholeNumber(value));
  if (value === null) return type === 'null';
  return type === (Array.isArray(value) ? 'array' : typeof value);
}

/** With a `margin` of 1, the bounds themselves are outside. */
function isWithin(value: Json, min: Json | undefined, max: Json | undefined, margin = 0): boolean {
  const isOrdered = (low: Json | undefined, high: Json | undefined): boolean =>
    !isJsonNumber(low) || !isJsonNumber(high) || compareNumbers(high, low) >= margin;
  return isOrdered(min, value) && isOrdered(value, max);
}

function hasFormat(text: string, format: Format | undefined): boolean {
  const check: unknown = typeof format === 'object' && 'validate' in format ? format.validate : format;
  if (check instanceof RegExp) return check.test(text);
  return typeof check !== 'function' || (check as (text: string) => boolean)(text);
}
