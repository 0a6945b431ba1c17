import { isJsonNumber, isJsonObject, isWholeNumber, type Json, type JsonObject } from '#json';
import { mergeObjects, ownValue } from '#json';

export const VALUE_TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'] as const;
export type ValueType = (typeof VALUE_TYPES)[number];

export function typeOfValue(value: Json): ValueType {
  if (value === null) return 'null';
  if (isJsonNumber(value)) return 'number';
  return Array.isArray(value) ? 'array' : (typeof value as ValueType);
}

export function isOfType(value: Json, type: ValueType): boolean {
  return type === 'integer' ? isJsonNumber(value) && isWholeNumber(value) : typeOfValue(value) === type;
}

function variantsOf({ anyOf, oneOf }: JsonObject): JsonObject[] {
  const variants = anyOf ?? oneOf;
  return Array.isArray(variants) ? variants.filter(isJsonObject) : [];
}

/** The only values that the schema allows, where it lists them. */
export function choicesOf(schema: JsonObject = {}): Json[] | undefined {
  if (Array.isArray(schema.enum)) return schema.enum;
  if (schema.const !== undefined) return [schema.const];
  const lists = variantsOf(schema).map((variant) => (variant.type === 'null' ? [null] : choicesOf(variant)));
  return lists.length > 0 && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

/** Empty where the schema allows a value of any type. */
export function typesOf(schema: JsonObject = {}): ValueType[] {
  const variants = variantsOf(schema).map((variant) => typesOf(variant));
  const implied = variants.some((types) => types.length === 0) ? [] : variants.flat();
  const named =
    schema.type === undefined ? (choicesOf(schema)?.map(typeOfValue) ?? implied) : [schema.type].flat();
  return VALUE_TYPES.filter((type) => named.includes(type));
}

/** Generators write an optional field as "this or null", and a named type as a reference into `root`. */
export function plainFormOf(schema: JsonObject, root: JsonObject): JsonObject {
  const variants = variantsOf(schema);
  const [only, ...others] = variants.filter(({ type }) => type !== 'null');
  if (!only || others.length > 0) return dereferenced(schema, root);
  const plain = mergeObjects(dereferenced(only, root), schema);
  if (variants.length === 1 || plain.type === undefined) return plain;
  const choices = Array.isArray(plain.enum) ? { enum: [...plain.enum, null] } : undefined;
  return mergeObjects(plain, { type: [plain.type, 'null'].flat() }, choices);
}

function dereferenced(schema: JsonObject, root: JsonObject): JsonObject {
  if (typeof schema.$ref !== 'string' || !schema.$ref.startsWith('#/')) return schema;
  const target = schema.$ref
    .split('/')
    .slice(1)
    .reduce<Json | undefined>((part, key) => (isJsonObject(part) ? ownValue(part, key) : undefined), root);
  return isJsonObject(target) ? mergeObjects(target, schema) : schema;
}
