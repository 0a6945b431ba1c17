import {
  isJsonObject,
  type Json,
  type JsonObject,
  mergeObjects,
  objectOf,
  stringifyJson,
  withoutKeys,
} from '#json';
import { mapSubschemas } from '#schema';
import { plainName, UniqueNames } from '../converting/unique-names';
import { listIn, objectIn } from './api-document';
import { mendSchema } from './mend-schema';
import { readOnlyNames, requestSchema, type SchemaContext } from './request-schema';

/** A repeated schema no longer than this is written out each time. */
const SHORT_CHARS = 200;

interface Reference {
  /** How many references lead to it, at the least. */
  depth: number;
  uses: number;
  /** Cleaned, with its own references still those of the document. */
  schema: JsonObject;
}

/**
 * Makes a schema stand alone. What is used once is written in place, and what repeats or recurs goes into
 * `$defs`, so the result never grows beyond the document. References past `maxDepth` accept any value.
 */
export function bundleSchema(given: JsonObject, maxDepth: number, context: SchemaContext): JsonObject {
  const { document, note } = context;
  const clean = (written: JsonObject, where: string, inherited: string[] = []): JsonObject => {
    const schema = mendSchema(written, where, note);
    const readOnly = [...inherited, ...readOnlyNames(document, schema)];
    return mapSubschemas(requestSchema(schema, readOnly, where, context), (part, [keyword, name]) =>
      clean(part, keyword === 'properties' ? `"${name}"` : where, keyword === 'allOf' ? readOnly : []),
    );
  };
  // A parameter is sent even if its schema is also that of a read-only field.
  const root = mapSubschemas(requestSchema(given, [], 'the body', context), (part, [, name]) =>
    clean(part, name === undefined ? 'the body' : `"${name}"`),
  );
  const references = new Map<string, Reference>();
  const count = (schema: JsonObject, depth: number): JsonObject => {
    const { $ref } = schema;
    const known = references.get($ref as string);
    if (known) known.uses++;
    else if (typeof $ref === 'string') {
      references.set($ref, {
        depth,
        uses: 1,
        schema: depth > maxDepth ? {} : clean(objectIn(document.target($ref)), `"${$ref.split('/').at(-1)}"`),
      });
    }
    return mapSubschemas(schema, (part) => count(part, depth));
  };
  count(root, 1);
  // A Map's iterator also visits what is added meanwhile, which makes this breadth first.
  for (const { schema, depth } of references.values()) count(schema, depth + 1);

  const names = new UniqueNames(64);
  const shared = new Map<string, string>();
  const link = (schema: JsonObject): JsonObject => {
    const linked = mapSubschemas(schema, link);
    const { $ref } = schema;
    if (typeof $ref !== 'string') return linked;
    const target = references.get($ref)!;
    if (target.uses === 1 || isShort(target.schema))
      return combined(link(target.schema), withoutKeys(linked, ['$ref']));
    if (!shared.has($ref)) shared.set($ref, names.take(plainName($ref.split('/').at(-1)!) || 'schema'));
    return mergeObjects(linked, { $ref: `#/$defs/${shared.get($ref)}` });
  };
  const bundled = link(root);
  const definitions: [string, Json][] = [];
  for (const [$ref, name] of shared) definitions.push([name, link(references.get($ref)!.schema)]);
  return definitions.length > 0 ? mergeObjects(bundled, { $defs: objectOf(definitions) }) : bundled;
}

function isShort(schema: JsonObject): boolean {
  const text = stringifyJson(schema);
  return text.length <= SHORT_CHARS && !text.includes('"$ref"');
}

/** What stands beside a reference adds to its target. */
function combined(target: JsonObject, beside: JsonObject): JsonObject {
  const clashes = Object.entries(beside).some(
    ([key, value]) => Object.hasOwn(target, key) && (isJsonObject(value) || Array.isArray(value)),
  );
  return clashes
    ? mergeObjects(beside, { allOf: [target, ...listIn(beside.allOf)] })
    : mergeObjects(target, beside);
}
