import { bareMediaType, type Placement } from '#contracts';
import { entriesOf, type Json, type JsonObject, mergeObjects, ownValue } from '#json';
import { type ApiDocument, objectIn, textIn, textsIn } from './api-document';
import type { ArgumentList } from './argument-list';
import { asFileId, isFileType, holdsFile, isEncoded, isFile, isSchemaless } from './files';
import { listOf, type Note } from './notes';
import { STYLES } from './parameters';
import { partsOf, readOnlyNames } from './request-schema';
import { respelled, respelledWord } from './spelling';

/** A body that uses one of these cannot be spread among the other parameters. */
const NOT_SPREADABLE = [
  ...['oneOf', 'anyOf', 'not', 'if', 'enum', 'const', 'minProperties', 'maxProperties', 'patternProperties'],
  ...['propertyNames', 'dependencies', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties'],
];
const ENCODING_FIELDS = ['contentType', 'style', 'explode', 'headers', 'allowReserved'];

interface ObjectBody {
  schema: JsonObject;
  encoding: JsonObject;
  format?: string;
  isRequired: boolean;
}

export function mayBeObject({ type = 'object' }: JsonObject): boolean {
  return [type].flat().includes('object');
}

export function isSpreadable(parts: JsonObject[]): boolean {
  const isPlain = (part: JsonObject): boolean =>
    mayBeObject(part) && !NOT_SPREADABLE.some((keyword) => Object.hasOwn(part, keyword));
  const isClosed = parts[0]!.additionalProperties === false;
  return (
    parts.every(isPlain) &&
    (isClosed || parts.some(({ properties }) => Object.keys(objectIn(properties)).length > 0))
  );
}

/** Makes each field of the body a parameter, so that each can be hidden or given a default. */
export function addBodyFields(document: ApiDocument, body: ObjectBody, list: ArgumentList, note: Note): void {
  const parts = partsOf(document, body.schema, note);
  const required = new Set(parts.flatMap((part) => textsIn(part.required)));
  const fields = new Map<string, Json[]>();
  for (const [name, field] of parts.flatMap(({ properties }) => entriesOf(objectIn(properties)))) {
    fields.set(name, [...(fields.get(name) ?? []), field]);
  }
  const undeclared = [...required].filter((name) => !fields.has(name));
  for (const name of undeclared) fields.set(name, [{}]);
  const readOnly = readOnlyNames(document, parts[0]!);
  for (const name of readOnly) fields.delete(name);

  if (readOnly.length > 0) note(`In the body, these are read-only and left out: ${listOf(readOnly)}.`);
  if (parts.slice(1).some((part) => part.additionalProperties !== undefined))
    note("The additionalProperties of a part of its body's allOf are not checked.");
  if (!body.isRequired)
    document.notes.add('A body whose fields are parameters is always sent, also if it is optional.');
  for (const part of parts) document.notes.leaveOut(part, ['example', 'examples', 'discriminator', 'xml']);

  for (const [name, schemas] of fields) {
    const where = `the encoding of "${name}"`;
    const given = body.format === 'json' ? {} : objectIn(ownValue(body.encoding, name));
    const encoding = respelled(given, ENCODING_FIELDS, where, note);
    const field = schemas.length > 1 ? { allOf: schemas } : schemas[0]!;
    const isPart = body.format === 'multipart' && !undeclared.includes(name);
    const file = isPart ? filePart(document, field, textIn(encoding.contentType)) : undefined;
    const isFiles = file !== undefined || (isPart && holdsFile(document, field));
    list.add(
      name,
      file ?? field,
      required.has(name),
      isFiles ? { in: 'body' } : placementOf(encoding, where, note),
    );
    if (encoding.headers || encoding.allowReserved)
      note(`In ${where}, headers and allowReserved have no effect.`);
  }
}

/** The schema of a part that is a file, or a list of files. */
function filePart(
  document: ApiDocument,
  field: Json,
  contentType: string | undefined,
): JsonObject | undefined {
  const schema = document.schema(field);
  const part = schema.type === 'array' ? document.schema(schema.items) : schema;
  const mediaType = contentType ?? textIn(part.contentMediaType);
  if (!isFile(part) && !isUnmarkedFile(document, part, contentType)) return undefined;
  const file = asFileId(part, mediaType);
  return schema.type === 'array' ? mergeObjects(schema, { items: file }) : file;
}

/** A part is also a file by its encoding's type, by any `contentMediaType`, or in 3.1 by having no schema. */
function isUnmarkedFile({ root }: ApiDocument, part: JsonObject, contentType: string | undefined): boolean {
  const mediaType = contentType ?? textIn(part.contentMediaType);
  if (mediaType?.includes('json')) return false;
  if (isSchemaless(part)) return mediaType !== undefined || String(root.openapi).startsWith('3.1');
  if (mediaType === undefined || (part.type ?? 'string') !== 'string' || isEncoded(part)) return false;
  return part.contentMediaType !== undefined || isFileType(mediaType);
}

function placementOf({ style, explode, contentType }: JsonObject, where: string, note: Note): Placement {
  if ((style ?? explode) !== undefined) {
    const written = respelledWord(style ?? 'form', STYLES, where, note) as Placement['style'];
    return { in: 'body', style: written, ...(typeof explode === 'boolean' && { explode }) };
  }
  const type = textIn(contentType);
  if (type === undefined || bareMediaType(type) === 'text/plain') return { in: 'body' };
  note(`In ${where}, the value is sent without the label ${type}.`);
  return type.includes('json') ? { in: 'body', style: 'json' } : { in: 'body' };
}
