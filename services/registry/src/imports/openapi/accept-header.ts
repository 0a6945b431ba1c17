import { bareMediaType } from '#contracts';
import { entriesOf, type JsonObject, objectOf } from '#json';
import { type ApiDocument, objectIn, textsIn } from './api-document';
import { isFileType, isFile, isSchemaless } from './files';
import { listOf, type Note } from './notes';

const JSON_TYPE = 'application/json';
/** It lets no brace through, which could be a placeholder. */
export const MEDIA_TYPE = /^[\w.+-]+\/([\w.+-]+|\*)$/;

/** JSON where the operation gives data in it, the types of a download, and otherwise nothing, which accepts any. */
export function acceptHeader(document: ApiDocument, operation: JsonObject, note: Note): string | undefined {
  const answers = answersOf(document, operation);
  const json = answers.filter(({ type }) => type === JSON_TYPE);
  const files = answers.filter(
    ({ type, schema }) => MEDIA_TYPE.test(type) && (isFile(schema) || isFileType(type)),
  );
  const fileTypes = [...new Set(files.map(({ type }) => type))].filter((type) => type !== JSON_TYPE);
  const isData = ({ schema }: Answer): boolean =>
    !isFile(schema) && (fileTypes.length === 0 || !isSchemaless(withoutObjectType(schema)));
  if (!json.some(isData)) {
    // A download may also come as text, such as SVG beside PNG.
    const types = answers
      .map(({ type }) => type)
      .filter((type) => MEDIA_TYPE.test(type) && type !== JSON_TYPE);
    return fileTypes.length > 0 ? [...new Set(types)].join(', ') : undefined;
  }
  if (fileTypes.length > 0) note(`It asks for JSON. To get ${listOf(fileTypes)}, change its Accept header.`);
  return JSON_TYPE;
}

interface Answer {
  type: string;
  schema: JsonObject;
}

/** Generators give a download a JSON answer that is any object. */
function withoutObjectType({ type, ...rest }: JsonObject): JsonObject {
  return type === undefined || type === 'object' ? rest : { type };
}

function answersOf(document: ApiDocument, operation: JsonObject): Answer[] {
  const produces = textsIn([operation.produces ?? document.root.produces ?? []].flat());
  const contentOf = ({ content, schema = {} }: JsonObject): JsonObject =>
    document.isSwagger ? objectOf(produces.map((type) => [type, { schema }])) : objectIn(content);
  const successes = entriesOf(objectIn(operation.responses)).filter(([status]) => status.startsWith('2'));
  const responses = successes.map(([, response]) => orEmpty(() => document.object(response)));
  return (responses.length > 0 ? responses : [{}])
    .flatMap((response) => entriesOf(contentOf(response)))
    .map(([type, media]) => ({
      type: bareMediaType(type),
      schema: orEmpty(() => document.schema(objectIn(media).schema)),
    }));
}

/** A response that cannot be looked up does not prevent a call. */
function orEmpty(lookUp: () => JsonObject): JsonObject {
  try {
    return lookUp();
  } catch {
    return {};
  }
}
