import { isJsonObject, type Json, type JsonObject, textOf } from '#json';
import { type ApiDocument, listIn } from './api-document';
import { partsOf } from './request-schema';

/** The one value that a schema allows, if it is a string, a number or a boolean. */
function onlyValueIn(schema: JsonObject): Json | undefined {
  const [only, ...others] = schema.const === undefined ? listIn(schema.enum) : [schema.const];
  return others.length > 0 || only === null || Array.isArray(only) || isJsonObject(only) ? undefined : only;
}

/** The value that a required parameter must always have. One with a brace could read as a placeholder, so it has none. */
export function constantOf(document: ApiDocument, { required, schema }: JsonObject): Json | undefined {
  if (required !== true) return undefined;
  const value = partsOf(document, schema)
    .map(onlyValueIn)
    .find((each) => each !== undefined);
  return value === undefined || /[{}]/.test(textOf(value)) ? undefined : value;
}
