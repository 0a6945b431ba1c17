import { unescape } from 'node:querystring';
import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf } from '#json';

const SCHEMA_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const SCHEMAS_OR_LISTS = new Set([
  'items',
  'prefixItems',
  'additionalItems',
  'additionalProperties',
  'anyOf',
  'oneOf',
  'allOf',
  'not',
  'if',
  'then',
  'else',
  'contains',
]);

/** Changes each schema directly inside this one. Data, such as a `default`, is left alone. */
export function mapSubschemas(schema: JsonObject, change: (subschema: JsonObject) => JsonObject): JsonObject {
  const changed = (value: Json): Json => (isJsonObject(value) ? change(value) : value);
  // Providers take no `true` where a property's schema belongs.
  const named = ([name, value]: [string, Json]): [string, Json] => [
    name,
    changed(value === true ? {} : value),
  ];
  return objectOf(
    entriesOf(schema).map(([keyword, value]): [string, Json] => {
      if (SCHEMA_MAPS.has(keyword) && isJsonObject(value))
        return [keyword, objectOf(entriesOf(value).map(named))];
      if (!SCHEMAS_OR_LISTS.has(keyword)) return [keyword, value];
      return [keyword, Array.isArray(value) ? value.map(changed) : changed(value)];
    }),
  );
}

export function withKeywords(schema: JsonObject, keep: (keyword: string) => boolean): JsonObject {
  return objectOf(entriesOf(schema).filter(([keyword]) => keep(keyword)));
}

/** The key that one step of a `$ref` stands for. */
export function pointerKey(step: string): string {
  return unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
}

/** What a `$ref` such as `#/$defs/address` points to. Anchors and ids are not followed. */
export function referredSchema(root: JsonObject, reference: Json | undefined): JsonObject | undefined {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  let found: Json | undefined = root;
  for (const key of reference.split('/').slice(1).map(pointerKey)) {
    if (Array.isArray(found)) found = found[Number(key)];
    else found = isJsonObject(found) && Object.hasOwn(found, key) ? found[key] : undefined;
  }
  return isJsonObject(found) ? found : undefined;
}
