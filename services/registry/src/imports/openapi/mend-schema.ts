import { entriesOf, isJsonNumber, isJsonObject, isWholeNumber, type Json, type JsonObject } from '#json';
import { mergeObjects, objectOf, parseJson, stringifyJson, withoutKeys } from '#json';
import { mapSubschemas } from '#schema';
import { type Note, unnoted } from './notes';
import { asList, respelled, respelledWord } from './spelling';

export const SCHEMA_KEYWORDS = [
  ...['type', 'format', 'enum', 'const', 'default', 'title', 'description', 'nullable', 'deprecated', '$ref'],
  ...['properties', 'required', 'additionalProperties', 'patternProperties', 'propertyNames', 'dependencies'],
  ...['minProperties', 'maxProperties', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'minItems', 'maxItems', 'uniqueItems'],
  ...['contains', 'minContains', 'maxContains', 'minLength', 'maxLength', 'pattern', 'multipleOf'],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'allOf', 'anyOf', 'oneOf', 'not'],
  ...['if', 'then', 'else', 'contentMediaType', 'contentEncoding', 'contentSchema', 'readOnly', 'writeOnly'],
  ...['discriminator', 'xml', 'externalDocs', 'example', 'examples', 'collectionFormat', 'components'],
  ...['$id', 'id', '$schema', '$anchor', '$comment', '$defs', 'definitions', '$dynamicRef', '$dynamicAnchor'],
];
const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null', 'file'];
const NUMERIC_KEYWORD = /^(min|max|exclusiveM|multipleOf)/;
const SPELLED_VALUE = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/;

/** One level of a schema as its author meant it, with a note of each slip. `where` names it. */
export function mendSchema(given: JsonObject, where: string, note: Note): JsonObject {
  const schema = respelled(given, SCHEMA_KEYWORDS, where, note);
  const { type, format, items } = schema;
  const typeOf = (word: Json): Json => respelledWord(word ?? 'null', TYPES, where, note);
  if (type) schema.type = Array.isArray(type) ? type.map(typeOf) : typeOf(type);
  if (format) schema.format = respelledWord(format, ['binary'], where, note);
  for (const [keyword, value] of entriesOf(schema)) {
    if (!NUMERIC_KEYWORD.test(keyword) || typeof value !== 'string' || !SPELLED_VALUE.test(value)) continue;
    note(`In ${where}, ${keyword}: "${value}" is read as ${value}.`);
    schema[keyword] = parseJson(value);
  }
  if (schema.enum !== undefined) schema.enum = asList(schema.enum, `the enum of ${where}`, note);

  const choices = schema.enum as Json[] | undefined;
  if (schema.type === 'array' && choices?.length && !choices.some(Array.isArray)) {
    note(`In ${where}, the enum of a list is read as that of its items.`);
    return mergeObjects(withoutKeys(schema, ['enum']), {
      items: mergeObjects({ enum: choices }, isJsonObject(items) ? items : {}),
    });
  }
  return withRequiredListed(withValuesTyped(schema, where, note), where, note);
}

/** As `mendSchema`, at every level. */
export function mendWholeSchema(given: JsonObject, where: string, note: Note): JsonObject {
  return mapSubschemas(mendSchema(given, where, note), (part, [keyword, name]) =>
    mendWholeSchema(part, keyword === 'properties' ? `"${name}"` : where, note),
  );
}

/** Nothing fits `type: string` together with `enum: [1]`. */
function withValuesTyped(schema: JsonObject, where: string, note: Note): JsonObject {
  if (schema.type === undefined) return schema;
  const types = [schema.type].flat();
  const typed = (value: Json, keyword: string): Json => {
    if (value === null || fits(value, types)) return value;
    const written = stringifyJson(value);
    const isSpelled = typeof value === 'string' && SPELLED_VALUE.test(value);
    const meant = isSpelled
      ? parseJson(value)
      : isJsonNumber(value) || typeof value === 'boolean'
        ? written
        : value;
    if (!fits(meant, types)) {
      note(`In ${where}, the ${keyword} ${written} does not fit the type ${types.join(' or ')}.`);
      return value;
    }
    note(`In ${where}, the ${keyword} is rewritten to fit the type ${types.join(' or ')}.`);
    return meant;
  };
  const { enum: choices, const: only, default: usual } = schema;
  return mergeObjects(schema, {
    ...(Array.isArray(choices) && { enum: choices.map((choice) => typed(choice, 'enum')) }),
    ...(only !== undefined && { const: typed(only, 'const') }),
    ...(usual !== undefined && { default: typed(usual, 'default') }),
  });
}

function fits(value: Json, types: Json[]): boolean {
  if (isJsonNumber(value))
    return types.includes('number') || (types.includes('integer') && isWholeNumber(value));
  return types.includes(Array.isArray(value) ? 'array' : typeof value);
}

/** Draft 3 of JSON Schema had `required: true` on the property itself, and many still write it there. */
function withRequiredListed(given: JsonObject, where: string, note: Note): JsonObject {
  const { required, properties } = given;
  const isFlag = typeof required === 'boolean';
  const listed = isFlag ? [] : asList(required, `the required of ${where}`, note);
  const schema = isFlag || required === undefined ? given : mergeObjects(given, { required: listed });
  if (!isJsonObject(properties)) return schema;

  const flagged: string[] = [];
  const unflagged = entriesOf(properties).map(([name, property]): [string, Json] => {
    const spelled = isJsonObject(property) ? respelled(property, ['required'], name, unnoted) : {};
    if (typeof spelled.required !== 'boolean') return [name, property];
    if (spelled.required && !listed.includes(name)) {
      flagged.push(name);
      note(`"${name}" is required: required: true on a property is read as if its object listed it.`);
    }
    return [name, withoutKeys(spelled, ['required'])];
  });
  return mergeObjects(schema, {
    properties: objectOf(unflagged),
    ...(flagged.length > 0 && { required: [...listed, ...flagged] }),
  });
}
