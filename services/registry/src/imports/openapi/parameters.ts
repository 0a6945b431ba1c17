import { type Placement, PUBLIC_KEYWORD } from '#contracts';
import {
  entriesOf,
  type Json,
  type JsonObject,
  mergeObjects,
  objectOf,
  stringifyJson,
  withoutKeys,
} from '#json';
import { Unsupported } from '../converting/source';
import { type ApiDocument, objectIn, textIn } from './api-document';
import type { ArgumentList } from './argument-list';
import { constantOf } from './constants';
import { SCHEMA_KEYWORDS } from './mend-schema';
import { listOf, type Note, unnoted } from './notes';
import { asList, respelled, respelledWord, wordFor } from './spelling';
import { swaggerStyle } from './swagger-2';

const PLACES = ['path', 'query', 'header', 'cookie', 'body', 'formData'];
export const STYLES = ['simple', 'label', 'matrix', 'form', 'spaceDelimited', 'pipeDelimited', 'deepObject'];
const PARAMETER_FIELDS = [
  ...['name', 'in', 'description', 'required', 'deprecated', 'schema', 'content', 'example', 'examples'],
  ...['style', 'explode', 'allowEmptyValue', 'allowReserved', 'collectionFormat'],
];

/**
 * The parameters in OpenAPI 3's form, though `in` may be `body` or `formData`. An operation's replace those of its
 * path that have the same name and place.
 */
export function parametersOf(document: ApiDocument, lists: (Json | undefined)[], note: Note): JsonObject[] {
  const parameters = new Map<string, JsonObject>();
  for (const list of lists) {
    const seen = new Set<string>();
    for (const given of asList(list, 'its parameters', note)) {
      const parameter = readParameter(document, given, note);
      const { name, in: place } = parameter;
      const key = `${place} ${place === 'header' ? String(name).toLowerCase() : name}`;
      if (seen.has(key)) note(`"${name}" is listed twice, and only the last is read.`);
      seen.add(key);
      parameters.set(key, parameter);
    }
  }
  return [...parameters.values()];
}

function readParameter(document: ApiDocument, given: Json, note: Note): JsonObject {
  const written = document.object(given);
  const { name, in: place } = respelled(written, PARAMETER_FIELDS, '', unnoted);
  if (!textIn(name) || !textIn(place))
    throw new Unsupported('One of its parameters has no `name` or no `in`.');
  const where = `"${name}"`;
  const parameter = withSchemaInPlace(written, PARAMETER_FIELDS, where, note, document.isSwagger);
  parameter.in = respelledWord(place!, PLACES, where, note);
  if (!PLACES.includes(parameter.in as string))
    throw new Unsupported(`The parameter ${where} is in "${place}", which is none of: ${PLACES.join(', ')}.`);
  if (parameter.style) parameter.style = respelledWord(parameter.style, STYLES, where, note);
  if (parameter.allowReserved === true)
    note(`In ${where}, allowReserved has no effect: the value is percent-encoded.`);
  document.notes.leaveOut(parameter, ['example', 'examples', 'deprecated', 'allowEmptyValue']);

  const { required = false } = parameter;
  if (typeof required !== 'boolean')
    note(`In ${where}, required is neither true nor false, and has no effect.`);
  const schema = respelled(objectIn(parameter.schema), ['required'], where, unnoted);
  if (schema.required === true) {
    if (required !== true)
      note(`${where} is required: required: true in its schema is read as if it stood beside it.`);
    Object.assign(parameter, { required: true, schema: withoutKeys(schema, ['required']) });
  }
  const isSwaggerStyle = document.isSwagger || parameter.collectionFormat !== undefined;
  return isSwaggerStyle ? { ...swaggerStyle(document, parameter, where, note), ...parameter } : parameter;
}

/** A part whose `fields` are respelled, and whose schema is under `schema` even if its keywords stood beside them. */
export function withSchemaInPlace(
  given: JsonObject,
  fields: string[],
  where: string,
  note: Note,
  isUsual = false,
): JsonObject {
  const inline = entriesOf(given).filter(
    ([key]) => key === 'x-nullable' || (!wordFor(key, fields) && wordFor(key, SCHEMA_KEYWORDS)),
  );
  const keywords = inline.map(([key]) => key);
  const part = respelled(withoutKeys(given, keywords), fields, where, note);
  if (inline.length === 0) return part;
  if (!isUsual) note(`In ${where}, these are read as part of its schema: ${listOf(keywords)}.`);
  return mergeObjects(part, { schema: mergeObjects(objectOf(inline), objectIn(part.schema)) });
}

/** Gives the path as a template. Every brace of the document's becomes an argument or is encoded. */
export function addPathParameters(
  document: ApiDocument,
  path: string,
  parameters: JsonObject[],
  list: ArgumentList,
  note: Note,
): string {
  const declared = parameters.filter((parameter) => parameter.in === 'path');
  const fillings = new Map<string, string>();
  const fillingOf = (wireName: string): string => {
    const found = declared.find(({ name }) => name === wireName);
    if (!found) note(`"${wireName}" is in the path but not among the parameters, so it takes any text.`);
    const parameter: JsonObject = { name: wireName, schema: { type: 'string' }, ...found, required: true };
    return `{input.${addParameter(document, parameter, 'path', list, note)}}`;
  };
  const template = path.replace(/\{([^{}]+)\}|[{}]/g, (written, wireName?: string) => {
    if (wireName === undefined) return encodeURIComponent(written);
    if (!fillings.has(wireName)) fillings.set(wireName, fillingOf(wireName));
    return fillings.get(wireName)!;
  });
  for (const { name } of declared) {
    if (!fillings.has(String(name))) note(`"${name}" is left out, as the path has no {${name}}.`);
  }
  return template;
}

/** Gives the argument's name. One that has only one possible value is hidden, and gets that value. */
export function addParameter(
  document: ApiDocument,
  parameter: JsonObject,
  place: Placement['in'],
  list: ArgumentList,
  note: Note,
): string {
  const [[mediaType, media] = []] = Object.entries(objectIn(parameter.content));
  const schema = objectIn(media ? objectIn(media).schema : parameter.schema);
  const style = mediaType?.toLowerCase().includes('json')
    ? { style: 'json' as const }
    : styleOf(document, parameter, schema, place);
  const constant = constantOf(document, parameter);
  const own = constant === undefined ? schema : { const: constant, [PUBLIC_KEYWORD]: true };
  const name = list.add(
    String(parameter.name),
    described(own, parameter.description),
    parameter.required === true,
    { in: place, ...style },
  );
  if (constant === undefined) return name;
  list.hide(name, constant);
  note(`"${parameter.name}" can only be ${stringifyJson(constant)}, so that is always sent.`);
  return name;
}

/** Only what differs from how Toolbus would write the value anyway. */
function styleOf(
  document: ApiDocument,
  { style, explode }: JsonObject,
  schema: JsonObject,
  place: Placement['in'],
): Partial<Placement> {
  const isScalar = ['string', 'integer', 'number', 'boolean'].includes(
    document.schema(schema).type as string,
  );
  if (isScalar && style !== 'label' && style !== 'matrix') return {};
  return {
    style: (style ?? (place === 'path' || place === 'header' ? 'simple' : 'form')) as Placement['style'],
    ...(typeof explode === 'boolean' && { explode }),
  };
}

export function described(schema: JsonObject, description: Json | undefined): JsonObject {
  return textIn(description) ? mergeObjects(schema, { description: description! }) : schema;
}
