import { PUBLIC_KEYWORD } from '#contracts';
import { entriesOf, type Json, type JsonObject, objectOf, withoutKeys } from '#json';
import { type ApiDocument, listIn, objectIn, textsIn } from './api-document';
import { asFileId, isFile } from './files';
import { listOf, type Note, unnoted } from './notes';

/** These mean nothing to a model or a validator, or would change where references lead. */
const LEFT_OUT = [
  ...['$id', '$schema', '$anchor', '$comment', '$defs', 'definitions', 'components', 'id', 'discriminator'],
  ...['xml', 'externalDocs', 'example', 'examples', 'readOnly', 'writeOnly', 'collectionFormat'],
];

/** What cleaning a tool's schemas needs. */
export interface SchemaContext {
  document: ApiDocument;
  /** Whether the body can carry a file. */
  sendsFiles: boolean;
  note: Note;
}

/** The schema and those that its `allOf` adds, with references followed. */
export function partsOf(
  document: ApiDocument,
  schema: Json | undefined,
  note: Note = unnoted,
  seen = new Set<Json>(),
): JsonObject[] {
  const { $ref } = objectIn(schema);
  if ($ref !== undefined) {
    if (seen.has($ref)) return [];
    seen.add($ref);
  }
  const resolved = document.schema(schema, 'the body', note);
  return [resolved, ...listIn(resolved.allOf).flatMap((part) => partsOf(document, part, note, seen))];
}

export function readOnlyNames(document: ApiDocument, schema: JsonObject): string[] {
  if (!schema.properties && !schema.allOf) return [];
  return partsOf(document, schema)
    .flatMap(({ properties }) => entriesOf(objectIn(properties)))
    .filter(
      ([, property]) =>
        objectIn(property).readOnly === true ||
        partsOf(document, property).some(({ readOnly }) => readOnly === true),
    )
    .map(([name]) => name);
}

/** One level of an OpenAPI schema, as the JSON Schema of what a request may hold. */
export function requestSchema(
  given: JsonObject,
  readOnly: string[],
  where: string,
  context: SchemaContext,
): JsonObject {
  const { document, note } = context;
  const schema = withFileAsSent(given, where, context);
  const dropped = readOnly.filter((name) => Object.hasOwn(objectIn(schema.properties), name));
  if (dropped.length > 0) note(`In ${where}, these are read-only and left out: ${listOf(dropped)}.`);
  if (schema.required === true)
    note(`In ${where}, required: true has no effect. List it in its object's required.`);
  document.notes.leaveOut(
    schema,
    LEFT_OUT.filter((keyword) => keyword !== 'readOnly'),
  );
  return objectOf(
    entriesOf(schema).flatMap(([keyword, value]): [string, Json][] => {
      if (keyword === 'x-nullable') return [['nullable', value]];
      if (keyword === PUBLIC_KEYWORD) return [[keyword, value]];
      if (LEFT_OUT.includes(keyword) || keyword.startsWith('x-')) return [];
      if (keyword === 'properties') return [[keyword, withoutKeys(objectIn(value), readOnly)]];
      if (keyword === 'required') {
        const names = [...new Set(textsIn(value))].filter((name) => !readOnly.includes(name));
        return names.length > 0 ? [[keyword, names]] : [];
      }
      if ((keyword === 'description' || keyword === 'title') && typeof value !== 'string') return [];
      if (keyword === 'oneOf' && schema.discriminator && !schema.anyOf) {
        document.notes.add(
          'A oneOf with a discriminator is checked as an anyOf, as its branches may overlap.',
        );
        return [['anyOf', value]];
      }
      return [[keyword, value]];
    }),
  );
}

function withFileAsSent(schema: JsonObject, where: string, { sendsFiles, note }: SchemaContext): JsonObject {
  if (!isFile(schema)) return schema;
  if (sendsFiles) return asFileId(schema);
  note(`${where} takes text and not a file, as the request has no part that could carry one.`);
  return { ...withoutKeys(schema, ['format']), ...(schema.type === 'file' && { type: 'string' }) };
}
