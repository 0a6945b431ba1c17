import { isJsonObject, type Json, type JsonObject, mapValues, mergeObjects, ownValue } from '#json';
import type { PathStep } from '#placeholders';
import { plainFormOf, typeOfValue, typesOf } from '../../definitions/declared-types';

const DEEPEST = 6;
const COMBINING = ['anyOf', 'oneOf', 'allOf', '$ref', 'patternProperties', 'prefixItems'];

function propertiesOf({ properties }: JsonObject): Record<string, JsonObject> {
  return mapValues(isJsonObject(properties) ? properties : {}, (one) =>
    isJsonObject(one) ? one : {},
  ) as Record<string, JsonObject>;
}

function itemsOf({ items }: JsonObject): JsonObject | undefined {
  return isJsonObject(items) ? items : undefined;
}

/** One schema, without references, of what is declared and what a sample shows beyond that. */
export function knownSchema(root: JsonObject = {}, sample?: Json): JsonObject {
  function describe(given: JsonObject = {}, value: Json | undefined, depth: number): JsonObject {
    const seen = value === undefined || value === null ? {} : { type: typeOfValue(value) };
    const declared = plainFormOf(given, root);
    const schema = typesOf(declared).length > 0 ? declared : mergeObjects(declared, seen as JsonObject);
    if (depth === 0) return { type: typesOf(schema) };
    const fields = isJsonObject(value) ? value : {};
    const known = propertiesOf(schema);
    const properties = mapValues(mergeObjects(fields, known), (_, key) =>
      describe(ownValue(known, key), ownValue(fields, key), depth - 1),
    );
    const item = Array.isArray(value) ? value.find((one) => one !== null) : undefined;
    const hasItems = item !== undefined || itemsOf(schema);
    return mergeObjects(
      schema,
      Object.keys(properties).length > 0 ? { properties } : undefined,
      hasItems ? { items: describe(itemsOf(schema), item, depth - 1) } : undefined,
    );
  }
  return describe(root, sample, DEEPEST);
}

/** Nothing where the schema does not describe that part. */
export function schemaAt(schema: JsonObject | undefined, steps: readonly PathStep[]): JsonObject | undefined {
  return steps.reduce<JsonObject | undefined>(
    (part, step) => part && (typeof step === 'string' ? ownValue(propertiesOf(part), step) : itemsOf(part)),
    schema,
  );
}

/** Whether the path leads into a value that has no parts, or to a field that its object does not list. */
export function lacksPath(schema: JsonObject | undefined, [step, ...rest]: readonly PathStep[]): boolean {
  if (!schema || step === undefined) return false;
  const part = schemaAt(schema, [step]);
  if (part) return lacksPath(part, rest);
  const types = typesOf(schema);
  if (types.length > 0 && !types.includes(typeof step === 'string' ? 'object' : 'array')) return true;
  const isOpen = Boolean(schema.additionalProperties) || COMBINING.some((keyword) => keyword in schema);
  return typeof step === 'string' && isJsonObject(schema.properties) && !isOpen;
}

export interface Part {
  path: string;
  schema: JsonObject;
}

/** The value itself, and what is inside it. A list is shown by its first item. */
export function partsOf(schema: JsonObject, path: string, depth: number): Part[] {
  if (depth === 0) return [{ path, schema }];
  const items = itemsOf(schema);
  return [
    { path, schema },
    ...(items ? partsOf(items, `${path}[0]`, depth - 1) : []),
    ...Object.entries(propertiesOf(schema)).flatMap(([key, part]) =>
      partsOf(part, `${path}.${key}`, depth - 1),
    ),
  ];
}
