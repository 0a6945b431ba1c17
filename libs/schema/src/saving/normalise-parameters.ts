import { invalidField } from '#contracts';
import { entriesOf, isJsonObject, type JsonObject, mapValues, mergeObjects, withoutKeys } from '#json';
import { fieldAt } from '../explaining/problem';
import { listed } from '../explaining/wording';
import { SchemaDocument } from '../structure/schema-document';
import { subschemasOf } from '../structure/subschemas';
import { normaliseSchema } from './normalise-schema';

/** What may stand beside a root `$ref` without constraining anything. */
const BESIDE_REFERENCE = /^(?:\$ref|\$schema|\$id|\$defs|definitions|components|title|description|type)$/;

/** A tool's parameters as a checked schema of an object. Throws a ToolbusError that names the place. */
export function normaliseParameters(given: JsonObject | undefined, field: string): JsonObject {
  if (!given || Object.keys(given).length === 0) return { type: 'object', properties: {} };
  if (isShorthand(given)) return normaliseSchema(expandShorthand(given, field), field);
  refuseBareProperties(given, field);
  const schema = withRootInlined(normaliseSchema(given, field));
  if (![schema.type ?? 'object'].flat().includes('object')) {
    throw invalidField(
      `${field}.type`,
      'must be "object", as arguments are named. Put this under `properties`.',
    );
  }
  if (schema.type === 'object' && !('$ref' in given)) return schema;
  return normaliseSchema(mergeObjects({ type: 'object' }, schema, { type: 'object' }), field);
}

/** `{"city": {"type": "string"}}` is a valid schema, but one that accepts anything, which nobody means. */
function refuseBareProperties(given: JsonObject, field: string): void {
  if (typeof given.type === 'string' || '$ref' in given || 'properties' in given) return;
  const keywords = new Set(subschemasOf(given).map(([, [keyword]]) => keyword));
  const name = Object.keys(given).find((key) => isJsonObject(given[key]) && !/^(?:x-|\$)/.test(key));
  if (keywords.size > 0 || name === undefined) return;
  throw invalidField(
    fieldAt([name], field),
    'needs a param_type, or a place in a JSON Schema: {"type": "object", "properties": {...}}.',
  );
}

/** Generators write a named or recursive model as a `$ref` to its definition. Providers want it at the root. */
function withRootInlined(schema: JsonObject): JsonObject {
  if (!('$ref' in schema) || !Object.keys(schema).every((key) => BESIDE_REFERENCE.test(key))) return schema;
  const target = new SchemaDocument(schema).targetOf(schema);
  if (!isJsonObject(target) || ['$id', '$defs', 'definitions'].some((key) => key in target)) return schema;
  const inlined = withoutKeys(target, ['$anchor', '$dynamicAnchor']);
  return withRootInlined(mergeObjects(inlined, withoutKeys(schema, ['$ref'])));
}

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object'];

function isShorthand(given: JsonObject): boolean {
  return Object.values(given).some((value) => isJsonObject(value) && typeof value.param_type === 'string');
}

/** `{"city": {"param_type": "string", "required": true}}` as a schema. Other keywords, such as `enum`, carry over. */
function expandShorthand(given: JsonObject, field: string): JsonObject {
  const properties = mapValues(given, (parameter, name) => {
    if (!isJsonObject(parameter)) {
      throw invalidField(fieldAt([name], field), 'must be an object with a param_type, like the others.');
    }
    const { param_type: type, required = false } = parameter;
    if (typeof type !== 'string' || !TYPES.includes(type)) {
      const choices = TYPES.map((choice) => `"${choice}"`);
      throw invalidField(fieldAt([name, 'param_type'], field), `must be ${listed(choices, 'or')}.`);
    }
    if (typeof required !== 'boolean') {
      throw invalidField(fieldAt([name, 'required'], field), 'must be true or false.');
    }
    return mergeObjects({ type }, withoutKeys(parameter, ['param_type', 'required', 'type']));
  });
  const required = entriesOf(given)
    .filter(([, parameter]) => isJsonObject(parameter) && parameter.required === true)
    .map(([name]) => name);
  return { type: 'object', properties, ...(required.length > 0 && { required }) };
}
