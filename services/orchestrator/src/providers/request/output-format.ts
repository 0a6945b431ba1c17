import { entriesOf, type Json, type JsonObject } from '#json';
import { listIn, objectIn } from '../json-fields';
import { mapSubschemas, withKeywords } from './subschemas';
import type { WireRequest } from './wire-request';

const STRICT_KEYWORDS = new Set(
  `type title description enum const anyOf $ref $defs definitions properties required additionalProperties items
   pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems`.split(
    /\s+/,
  ),
);
const STRICT_FORMATS = new Set('date-time time date duration email hostname ipv4 ipv6 uuid'.split(' '));

export function isConstrainableFormat(format: Json | undefined): boolean {
  return typeof format === 'string' && STRICT_FORMATS.has(format);
}

/**
 * The schema to send as the reply's format, if any. Many servers refuse tools together with a format, or never call
 * them. `option` is what the model's options say in the format's place, where `null` turns it off.
 */
export function schemaToEnforce(
  { outputSchema, toolChoice, workarounds }: WireRequest,
  { combinesWithTools, option }: { combinesWithTools: boolean; option: Json | undefined },
): JsonObject | undefined {
  if (!outputSchema || option === null || workarounds.includes('omitFormat')) return undefined;
  if (toolChoice !== 'none' && !combinesWithTools) return undefined;
  return withKeywords(outputSchema, (keyword) => keyword !== '$schema');
}

function isClosedAndRequired({ properties, required, additionalProperties }: JsonObject): boolean {
  const names = Object.keys(objectIn(properties));
  const requiredNames = new Set(listIn(required));
  const isAllRequired = names.length === requiredNames.size && names.every((name) => requiredNames.has(name));
  return properties !== undefined && additionalProperties === false && isAllRequired;
}

/** Whether OpenAI's strict mode takes the schema as it is. To make another fit would change what it allows. */
function fitsStrictMode(schema: JsonObject): boolean {
  const types = [schema.type].flat();
  let fits =
    entriesOf(schema).every(([keyword]) => STRICT_KEYWORDS.has(keyword)) &&
    (schema.$ref ? entriesOf(schema).length === 1 : Boolean(schema.type ?? schema.anyOf)) &&
    (schema.format === undefined || isConstrainableFormat(schema.format)) &&
    (!types.includes('object') || isClosedAndRequired(schema)) &&
    (!types.includes('array') || Object.keys(objectIn(schema.items)).length > 0);
  mapSubschemas(schema, (subschema) => {
    fits &&= fitsStrictMode(subschema);
    return subschema;
  });
  return fits;
}

/** OpenAI takes no other root, even outside strict mode. */
export function hasObjectRoot({ type, anyOf, oneOf, allOf }: JsonObject): boolean {
  return type === 'object' && !anyOf && !oneOf && !allOf;
}

/** The fields that both of OpenAI's APIs take for a JSON Schema format. */
export function namedSchema(schema: JsonObject): JsonObject {
  return { name: 'answer', strict: hasObjectRoot(schema) && fitsStrictMode(schema), schema };
}
