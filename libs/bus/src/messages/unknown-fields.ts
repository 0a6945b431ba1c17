import type { TSchema } from '@sinclair/typebox';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { mapSubschemas } from '#schema';

const openedSchemas = new WeakMap<TSchema, TSchema>();

/**
 * A copy of the schema that allows unknown fields at every depth. Messages reuse the public API's schemas, which
 * refuse them, but a newer replica must be able to add a field while older ones still run.
 */
export function withUnknownFields(schema: TSchema): TSchema {
  let opened = openedSchemas.get(schema);
  if (!opened) openedSchemas.set(schema, (opened = open(schema as JsonObject) as TSchema));
  return opened;
}

function open(schema: JsonObject): JsonObject {
  const opened = mapSubschemas(withDistinctVariants(schema), open);
  if (!isClosed(opened)) return opened;
  // Unknown fields would count towards `maxProperties`.
  const { additionalProperties, maxProperties, ...rest } = opened;
  return rest;
}

/**
 * A closed variant of a union goes on refusing the fields that another variant requires. Otherwise a faulty value
 * of that other variant would pass as this one, and reach a handler that tells them apart by such a field.
 */
function withDistinctVariants(schema: JsonObject): JsonObject {
  const keyword = schema.anyOf ? 'anyOf' : 'oneOf';
  const variants = schema[keyword];
  if (!Array.isArray(variants) || schema.discriminator) return schema;
  const required = variants.filter(isJsonObject).flatMap((variant) => (variant.required ?? []) as string[]);
  const refused = Object.fromEntries(required.map((name) => [name, false]));
  const distinct = variants.map((variant) =>
    isClosed(variant)
      ? { ...variant, properties: { ...refused, ...(variant.properties as JsonObject) } }
      : variant,
  );
  return { ...schema, [keyword]: distinct };
}

function isClosed(schema: Json): schema is JsonObject & { additionalProperties: false } {
  return isJsonObject(schema) && schema.additionalProperties === false;
}
