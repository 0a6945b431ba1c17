import {
  ExactNumber,
  fullyBuilt,
  hasRoundedNumber,
  isJsonObject,
  isLazy,
  type Json,
  type JsonObject,
} from '#json';
import { memberAt, objectOf, type Steps, stringifyJson } from '#json';
import { listIn, membersOf } from '../structure/subschemas';

export interface Measure {
  /** Roughly the length of the value as JSON. */
  size: number;
  /** How many it holds at any depth, with a lazy part as one. */
  values: number;
  hasExactNumber: boolean;
  hasLazyPart: boolean;
}

export function measure(
  value: unknown,
  total: Measure = { size: 0, values: 0, hasExactNumber: false, hasLazyPart: false },
): Measure {
  total.size += 2;
  total.values++;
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

/** With only these, a schema reads a value's type and the members that it names, and nothing else. */
const SHALLOW_KEYWORDS = new Set([
  ...['type', 'properties', 'required', 'additionalProperties'],
  ...['$schema', '$defs', 'definitions', 'title', 'description', 'default', 'examples'],
]);

/** A copy with no lazy part, so that building it does not count against the time limit of the check. */
export function builtForCheck(schema: JsonObject, value: Json): Steps<Json> {
  return fullyBuilt(partsRead(schema, value), { ignoresOrder: true });
}

/** Leaves out what the schema plainly never reads, which spares up to 0.5 s and 100 MB for 4 MiB. */
function partsRead(schema: Json, value: Json): Json {
  if (typeof schema === 'boolean') return null;
  if (!isJsonObject(schema) || !Object.keys(schema).every((key) => SHALLOW_KEYWORDS.has(key))) return value;
  if (Array.isArray(value)) return [];
  if (!isJsonObject(value)) return value;
  const declared = new Map(membersOf(schema.properties));
  const { additionalProperties = true } = schema;
  const isOpen = additionalProperties === true;
  if (!isOpen && isLazy(value)) return value;
  const keys = isOpen ? [...declared.keys(), ...listIn(schema.required).map(String)] : Object.keys(value);
  return objectOf(
    keys.flatMap((key) => {
      const member = memberAt(value, key);
      return member === undefined
        ? []
        : [[key, partsRead(declared.get(key) ?? additionalProperties, member)] as const];
    }),
  );
}
