import { bareMediaType } from '#contracts';
import { type Json, type JsonObject, objectOf, ownValue } from '#json';
import { type ApiDocument, objectIn, textIn, textsIn } from './api-document';
import { holdsFile } from './files';
import type { Note } from './notes';
import { respelledWord } from './spelling';

// What Swagger 2 says in its own way, as OpenAPI 3 would say it.

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
const STYLES: Record<string, string> = { ssv: 'spaceDelimited', pipes: 'pipeDelimited', tsv: 'tabDelimited' };
const COLLECTION_FORMATS = ['csv', 'multi', ...Object.keys(STYLES)];

export function swaggerServers({ host, basePath, schemes }: JsonObject, operation: JsonObject): Json[] {
  const offered = textsIn([operation.schemes ?? schemes ?? []].flat()).map((scheme) => scheme.toLowerCase());
  const scheme = offered.includes('http') && !offered.includes('https') ? 'http' : 'https';
  const path = (textIn(basePath) ?? '/').replace(/^\/?/, '/');
  return [{ url: (textIn(host)?.replace(/^(?!https?:\/\/)/, `${scheme}://`) ?? '') + path }];
}

export function swaggerStyle(
  document: ApiDocument,
  parameter: JsonObject,
  where: string,
  note: Note,
): JsonObject {
  const { collectionFormat = 'csv', in: place } = parameter;
  if (place === 'body') return {};
  const schema = document.schema(parameter.schema);
  if (schema.type !== 'array') return {};
  const format = String(respelledWord(collectionFormat, COLLECTION_FORMATS, where, note));
  if (!COLLECTION_FORMATS.includes(format))
    note(`In ${where}, the collectionFormat "${format}" is read as "csv".`);
  if (objectIn(schema.items).type === 'array') note(`In ${where}, an inner list is written as JSON.`);
  const usual = place === 'path' || place === 'header' ? 'simple' : 'form';
  return { style: ownValue(STYLES, format) ?? usual, explode: format === 'multi' };
}

/** The body that parameters with `in: body` or `in: formData` describe, if there are any. */
export function swaggerRequestBody(
  document: ApiDocument,
  parameters: JsonObject[],
  consumes: string[],
  note: Note,
): JsonObject | undefined {
  const [body, ...otherBodies] = parameters.filter((parameter) => parameter.in === 'body');
  const fields = parameters.filter((parameter) => parameter.in === 'formData');
  if (body) {
    for (const { name } of [...otherBodies, ...fields])
      note(`"${name}" is left out, as "${body.name}" is the whole body.`);
    const usual = holdsFile(document, body.schema) ? 'application/octet-stream' : 'application/json';
    const types = consumes.length > 0 ? consumes : [usual];
    return { ...body, content: objectOf(types.map((type) => [type, { schema: body.schema ?? {} }])) };
  }
  if (fields.length === 0) return undefined;
  const byName = (valueOf: (field: JsonObject) => Json): JsonObject =>
    objectOf(fields.map((field) => [String(field.name), valueOf(field)]));
  const required = fields.filter((field) => field.required === true).map((field) => String(field.name));
  const properties = byName(({ schema, description }) => ({
    ...objectIn(schema),
    ...(description && { description }),
  }));
  const encoding = byName(({ style, explode }) => ({
    ...(style && { style }),
    ...(explode !== undefined && { explode }),
  }));
  const types = consumes.map(bareMediaType);
  const isMultipart =
    fields.some(({ schema }) => holdsFile(document, schema)) ||
    (types.includes(MULTIPART) && !types.includes(FORM));
  const media = { schema: { type: 'object', properties, required }, encoding };
  return { required: required.length > 0, content: { [isMultipart ? MULTIPART : FORM]: media } };
}
