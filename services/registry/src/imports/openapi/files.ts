import { isTextType } from '#contracts';
import { type Json, type JsonObject, mergeObjects, withoutKeys } from '#json';
import { type ApiDocument, listIn, textIn } from './api-document';

/** These would apply to a file's id, and not to the file. */
const OF_THE_BYTES = ['contentMediaType', 'minLength', 'maxLength', 'pattern'];
const MAX_DEPTH = 8;

/** Also for a range, such as `image/*`, and for a list of types, by its first. */
export function isFileType(mediaType: string): boolean {
  return !isTextType(mediaType.split(',', 1)[0]!.replace('/*', '/any'));
}

/** Swagger 2, OpenAPI 3.0 and 3.1 each mark a file in their own way. What is encoded, as in base64, is text. */
export function isFile({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  if (type === 'file' || format === 'binary') return true;
  const mediaType = textIn(contentMediaType);
  return mediaType !== undefined && !contentEncoding && isFileType(mediaType);
}

export function isEncoded({ contentEncoding, format }: JsonObject): boolean {
  return Boolean(contentEncoding) || format === 'byte' || format === 'base64';
}

/** Whether the schema is a file, or a list or a choice of files. */
export function holdsFile(document: ApiDocument, given: Json | undefined, depth = 0): boolean {
  if (given === undefined || depth > MAX_DEPTH) return false;
  const schema = document.schema(given);
  const inner = [schema.items, ...[schema.allOf, schema.anyOf, schema.oneOf].flatMap(listIn)];
  return isFile(schema) || inner.some((part) => holdsFile(document, part, depth + 1));
}

/** Whether the schema says nothing of its value. */
export function isSchemaless(schema: JsonObject): boolean {
  return Object.keys(schema).every((key) => /^(title|description|examples?|x-.*)$/.test(key));
}

/** The schema as that of a parameter that takes a file's id. */
export function asFileId(schema: JsonObject, mediaTypes = textIn(schema.contentMediaType)): JsonObject {
  const isTyped = mediaTypes !== undefined && !['*/*', 'application/octet-stream'].includes(mediaTypes);
  const hint = `The id of a file${isTyped ? ` of the type ${mediaTypes}` : ''}.`;
  const description = textIn(schema.description);
  return mergeObjects(withoutKeys(schema, OF_THE_BYTES), {
    type: Array.isArray(schema.type) ? schema.type : 'string',
    format: 'binary',
    description: description?.includes('The id of a file')
      ? description
      : [description ?? [], hint].flat().join('\n'),
  });
}
