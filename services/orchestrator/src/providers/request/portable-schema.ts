import { LIMITS } from '#contracts';
import {
  entriesOf,
  isJsonObject,
  type Json,
  type JsonObject,
  mergeObjects,
  objectOf,
  stringifyJson,
} from '#json';
import { listIn, objectIn, textIn } from '../json-fields';
import { paragraphs } from './alternation';
import { mapSubschemas, referredSchema, withKeywords } from './subschemas';

const REFUSED_AT_ROOT = new Set(['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'enum', 'const']);

const copies = new WeakMap<JsonObject, JsonObject>();

function hasType(schema: JsonObject, type: string): boolean {
  return schema.type === type || listIn(schema.type).includes(type);
}

function withItems(schema: JsonObject): JsonObject {
  const { items, additionalItems } = schema;
  if (isJsonObject(items)) return schema;
  const tuple = Array.isArray(items) ? items : schema.prefixItems;
  const rest = Array.isArray(items) ? additionalItems : items;
  return mergeObjects(
    withKeywords(schema, (keyword) => keyword !== 'additionalItems'),
    tuple ? { prefixItems: tuple } : {},
    { items: objectIn(rest) },
    rest === false ? { maxItems: listIn(tuple).length } : {},
  );
}

function withProperties(schema: JsonObject): JsonObject {
  const properties = objectIn(schema.properties);
  const undeclared = listIn(schema.required)
    .map(textIn)
    .filter((name) => !Object.hasOwn(properties, name));
  if (schema.properties && undeclared.length === 0) return schema;
  const added = objectOf(undeclared.map((name) => [name, {}]));
  return mergeObjects(schema, { properties: mergeObjects(properties, added) });
}

function withDefaults(given: JsonObject): JsonObject {
  let schema = mapSubschemas(given, withDefaults);
  if (hasType(schema, 'array')) schema = withItems(schema);
  return hasType(schema, 'object') ? withProperties(schema) : schema;
}

/** The root and the schemas that it takes in through the given keywords and `$ref`. */
function partsOf(root: JsonObject, keywords: string[]): JsonObject[] {
  const parts = new Set([root]);
  for (const part of parts) {
    const inner = [referredSchema(root, part.$ref), ...keywords.flatMap((keyword) => listIn(part[keyword]))];
    for (const schema of inner) if (isJsonObject(schema)) parts.add(schema);
  }
  return [...parts];
}

/** One object with the properties of every branch. The rules that this loses go into its description. */
function withPlainRoot(root: JsonObject): JsonObject {
  const plain = withKeywords(root, (keyword) => keyword !== '$schema' && !REFUSED_AT_ROOT.has(keyword));
  const rules = withKeywords(root, (keyword) => REFUSED_AT_ROOT.has(keyword));
  if (entriesOf(rules).length === 0) return mergeObjects(plain, { type: 'object' });
  const forms = new Map<string, Map<string, Json>>();
  let copiedLength = 0;
  for (const part of partsOf(root, ['allOf', 'anyOf', 'oneOf'])) {
    // Branches that refer into one another would have the same text copied many times.
    if (copiedLength > LIMITS.schemaBytes) break;
    for (const [name, form] of entriesOf(objectIn(part.properties))) {
      const text = stringifyJson(form);
      copiedLength += text.length;
      forms.set(name, (forms.get(name) ?? new Map<string, Json>()).set(text, form));
    }
  }
  const properties = [...forms].map(([name, byText]): [string, Json] => {
    const anyOf = [...byText.values()];
    return [name, anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? {})];
  });
  const required = new Set(partsOf(root, ['allOf']).flatMap((part) => listIn(part.required)));
  return mergeObjects(plain, {
    type: 'object',
    description: paragraphs([
      textIn(root.description),
      `The arguments must also match ${stringifyJson(rules)}`,
    ]),
    properties: objectOf(properties),
    required: [...required],
  });
}

/** The copy of a tool's schema that providers accept. Arguments are still checked against the original. */
export function portableParameters(parameters: JsonObject): JsonObject {
  const copy = copies.get(parameters) ?? withDefaults(withPlainRoot(parameters));
  copies.set(parameters, copy);
  return copy;
}
