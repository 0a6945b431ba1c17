import type { Inputs } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, mergeObjects, objectOf } from '#json';
import { mendWholeSchema } from '../imports/openapi/mend-schema';
import type { Source } from './source';

function mapStrings(value: Json, key: string, change: (text: string, key: string) => string): Json {
  if (typeof value === 'string') return change(value, key);
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, `${key}[${index}]`, change));
  if (!isJsonObject(value)) return value;
  return objectOf(entriesOf(value).map(([name, item]) => [name, mapStrings(item, `${key}.${name}`, change)]));
}

/** The schema with its slips mended, and the variables in its descriptions translated. */
export function translatedSchema(schema: JsonObject, { part, state, variables }: Source): JsonObject {
  const mended = mendWholeSchema(schema, 'parameters', (reason) => part.report('parameters', reason));
  return mapStrings(mended, 'parameters', (text, key) => {
    if (key.endsWith('.description')) return variables.translate(text, { part, key, state });
    if (text.includes('{{')) part.report(key, 'A variable here is not filled in, and stays as written.');
    return text;
  }) as JsonObject;
}

/** Retell fills in a property with `const` itself, which is what a hidden input does. */
export function parametersOf(source: Source): { parameters: JsonObject; inputs?: Inputs } {
  const { part, state, variables } = source;
  const schema = mergeObjects({ type: 'object', properties: {} }, part.object('parameters') ?? {});
  const inputs: [string, Json][] = [];
  const given = isJsonObject(schema.properties) ? entriesOf(schema.properties) : [];
  const properties = given.map(([name, property]): [string, Json] => {
    if (!isJsonObject(property) || property.const === undefined) return [name, property];
    const value = mapStrings(property.const, `parameters.properties.${name}.const`, (text, key) =>
      variables.translate(text, { part, key, state }),
    );
    inputs.push([name, { default: value, visible: false }]);
    return [name, {}];
  });
  const parameters = translatedSchema(mergeObjects(schema, { properties: objectOf(properties) }), source);
  return { parameters, ...(inputs.length > 0 && { inputs: objectOf(inputs) as Inputs }) };
}
