import { isJsonObject, type Json, type JsonObject, stringifyJson, textOf } from '#json';
import { type ApiDocument, listIn } from './api-document';
import { partsOf } from './request-schema';

/** The one value that a schema allows, if it is a string, a number or a boolean. */
export function onlyValueIn(schema: JsonObject): Json | undefined {
  const [only, ...others] = schema.const === undefined ? listIn(schema.enum) : [schema.const];
  return others.length > 0 || only === null || Array.isArray(only) || isJsonObject(only) ? undefined : only;
}

/** The value that a required parameter must always have. One with a brace could read as a placeholder, so it has none. */
export function constantOf(document: ApiDocument, { required, schema, style }: JsonObject): Json | undefined {
  if (required !== true || style === 'label' || style === 'matrix') return undefined;
  const value = partsOf(document, schema)
    .map(onlyValueIn)
    .find((each) => each !== undefined);
  return value === undefined || /[{}\p{Cc}\p{Cs}]/u.test(textOf(value)) ? undefined : value;
}

export function constantNote(name: string, value: Json): string {
  return `"${name}" can only be ${stringifyJson(value)}, so that is always sent.`;
}
