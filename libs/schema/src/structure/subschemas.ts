import { entriesOf, isJsonObject, type Json, type JsonObject, mapValues } from '#json';

/** The keys and indexes that lead to a place in a value. */
export type Place = readonly (string | number)[];

/** These hold one schema, or a list of them. */
const SCHEMA_KEYWORDS = new Set([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
]);

/** These hold schemas by name. */
const NAMED_KEYWORDS = new Set([
  ...['properties', 'patternProperties', 'dependentSchemas', 'dependencies'],
  ...['$defs', 'definitions'],
]);

/** The same schema with each direct subschema changed. Boolean schemas stay as they are. */
export function mapSubschemas(
  schema: JsonObject,
  change: (subschema: JsonObject, steps: Place) => JsonObject,
): JsonObject {
  const one = (value: Json, ...steps: Place): Json => (isJsonObject(value) ? change(value, steps) : value);
  const named = (value: Json, ...steps: Place): Json =>
    isJsonObject(value) ? mapValues(value, (member, name) => one(member, ...steps, name)) : value;

  return mapValues(schema, (value, keyword) => {
    if (NAMED_KEYWORDS.has(keyword)) return named(value, keyword);
    if (keyword === 'components' && isJsonObject(value)) {
      // An OpenAPI document keeps its definitions here.
      return mapValues(value, (group, kind) => (kind === 'schemas' ? named(group, keyword, kind) : group));
    }
    if (!SCHEMA_KEYWORDS.has(keyword)) return value;
    return Array.isArray(value) ? value.map((item, index) => one(item, keyword, index)) : one(value, keyword);
  });
}

export function subschemasOf(schema: JsonObject): [JsonObject, Place][] {
  const found: [JsonObject, Place][] = [];
  mapSubschemas(schema, (subschema, steps) => {
    found.push([subschema, steps]);
    return subschema;
  });
  return found;
}

/** Changes a schema and everything in it, innermost first. */
export function rewriteSchema(schema: JsonObject, change: (schema: JsonObject) => JsonObject): JsonObject {
  return change(mapSubschemas(schema, (subschema) => rewriteSchema(subschema, change)));
}

/** The schemas that a keyword holds, whether it holds one, a list or none. */
export function schemasIn(value: Json | undefined): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter(isJsonObject);
}

export function membersOf(value: Json | undefined): [string, Json][] {
  return isJsonObject(value) ? entriesOf(value) : [];
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function itemSchema(
  { prefixItems, items, additionalItems }: JsonObject,
  index: number,
): Json | undefined {
  return Array.isArray(items) ? (items[index] ?? additionalItems) : (listIn(prefixItems)[index] ?? items);
}
