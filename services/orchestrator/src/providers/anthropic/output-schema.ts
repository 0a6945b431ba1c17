import { entriesOf, isJsonObject, type Json, type JsonObject, mergeObjects, objectOf } from '#json';
import { listIn, objectIn, textIn } from '../json-fields';
import { isConstrainableFormat } from '../request/output-format';
import { mapSubschemas } from '../request/subschemas';

const KEYWORDS = new Set(
  'type title description enum const anyOf $ref $defs definitions properties required items'.split(' '),
);
const ANNOTATIONS = new Set(['title', 'description', '$defs', 'definitions']);
/** Without these, the model could not give some answers that the schema asks for. */
const SHAPING = ['allOf', 'patternProperties', 'prefixItems', 'if', 'dependentSchemas', 'dependencies'];

function isKept([keyword, value]: [string, Json]): boolean {
  if (keyword === 'format') return isConstrainableFormat(value);
  return keyword === 'minItems' ? value === 0 || value === 1 : KEYWORDS.has(keyword);
}

/** Whether an object loses nothing that was asked for when it may have only its declared properties. */
function canBeClosed({
  properties,
  required,
  additionalProperties,
  unevaluatedProperties,
}: JsonObject): boolean {
  if (additionalProperties === false) return true;
  const declared = objectIn(properties);
  return (
    !additionalProperties &&
    !unevaluatedProperties &&
    Object.keys(declared).length > 0 &&
    listIn(required).every((name) => Object.hasOwn(declared, textIn(name)))
  );
}

function isExpressible(schema: JsonObject, kept: JsonObject): boolean {
  if (SHAPING.some((keyword) => keyword in schema) || Array.isArray(schema.items)) return false;
  if (kept.anyOf || kept.$ref)
    return Object.keys(kept).filter((keyword) => !ANNOTATIONS.has(keyword)).length === 1;
  const values = 'const' in schema ? [schema.const] : listIn(schema.enum);
  if (values.some((value) => Array.isArray(value) || isJsonObject(value))) return false;
  return [schema.type].flat().includes('object')
    ? canBeClosed(schema)
    : Boolean(schema.type) || values.length > 0;
}

/**
 * The schema in the subset that Claude can enforce, or nothing if that cannot express it. Objects are closed, and
 * bounds and patterns are left out: the prompt has them, and the answer is checked against the whole schema.
 */
export function claudeOutputSchema(root: JsonObject): JsonObject | undefined {
  let fits = true;
  const convert = (schema: JsonObject): JsonObject => {
    const kept = mergeObjects(
      objectOf(entriesOf(schema).filter(isKept)),
      schema.oneOf ? { anyOf: schema.oneOf } : {},
    );
    fits &&= isExpressible(schema, kept);
    const converted = mapSubschemas(kept, convert);
    if (![schema.type].flat().includes('object')) return converted;
    return mergeObjects(converted, {
      properties: objectIn(converted.properties),
      additionalProperties: false,
    });
  };
  const converted = convert(root);
  return fits ? converted : undefined;
}
