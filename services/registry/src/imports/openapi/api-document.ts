import { $RefParser } from '@apidevtools/json-schema-ref-parser';
import { parse } from 'yaml';
import { invalidField, LIMITS } from '#contracts';
import { isJsonObject, mergeObjects, objectOf, parseJson, withoutKeys } from '#json';
import type { Json, JsonObject } from '#json';
import { Unsupported } from '../converting/source';

/** The parser can neither fetch nor read a file. */
const OFFLINE = { resolve: { external: false, file: false, http: false } };
const MAX_HOPS = 32;

/** A document whose references are followed on demand, so that a broken one costs only its own operations. */
export class ApiDocument {
  readonly isSwagger: boolean;
  private readonly targets = new Map<string, Json>();

  private constructor(
    readonly root: JsonObject,
    private readonly find: (reference: string) => unknown,
  ) {
    this.isSwagger = root.openapi === undefined;
  }

  static async of(root: JsonObject): Promise<ApiDocument> {
    const references = await $RefParser.resolve(root, OFFLINE);
    return new ApiDocument(root, (reference) => references.get(reference));
  }

  target(reference: string): Json {
    if (!reference.startsWith('#')) {
      throw new Unsupported(
        `It refers to ${reference}, and no other file is read. Bundle the document into one.`,
      );
    }
    let target = this.targets.get(reference);
    if (target === undefined) this.targets.set(reference, (target = this.lookUp(reference)));
    return target;
  }

  /** The object itself, or the one that it refers to. Anything else reads as an empty object. */
  object(value: Json | undefined): JsonObject {
    let object = objectIn(value);
    for (let hops = 0; typeof object.$ref === 'string'; hops++) {
      if (hops === MAX_HOPS) throw new Unsupported(`The reference ${object.$ref} leads back to itself.`);
      object = mergeObjects(objectIn(this.target(object.$ref)), withoutKeys(object, ['$ref']));
    }
    return object;
  }

  private lookUp(reference: string): Json {
    let target: unknown;
    try {
      target = this.find(reference);
    } catch {
      // Missing, looping or leading to another file: all read the same.
    }
    if (typeof target === 'boolean' || isJsonObject(target)) return target;
    throw new Unsupported(`The reference ${reference} leads to nothing in the document.`);
  }
}

export function objectIn(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textIn(value: Json | undefined): string | undefined {
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}

export function textsIn(value: Json | undefined): string[] {
  return listIn(value).filter((item) => typeof item === 'string');
}

const YAML_OPTIONS = {
  // These two keep big integers and the order of keys.
  intAsBigInt: true,
  mapAsMap: true,
  merge: true,
  // Under YAML 1.1, an enum's `no` would be false and its dates would be objects.
  schema: 'core',
  uniqueKeys: false,
  maxAliasCount: 10_000,
  logLevel: 'error',
} as const;

export function readDocument(text: string): JsonObject {
  const document = parseEither(text.replace(/^\uFEFF/, ''));
  if (
    isJsonObject(document) &&
    /^(2(\.0)?$|3(\.[01](\.|$)|$))/.test(String(document.openapi ?? document.swagger))
  )
    return document;
  throw invalidField(
    'document',
    'must be OpenAPI 3.0 or 3.1, or Swagger 2, with that version in `openapi` or `swagger`',
  );
}

function parseEither(text: string): Json {
  const format = /^\s*\{\s*"/.test(text) ? 'JSON' : 'YAML';
  try {
    return format === 'JSON' ? parseJson(text) : jsonOf(parse(text, YAML_OPTIONS), 0);
  } catch (error) {
    const [firstLine = ''] = (error as Error).message.split('\n', 1);
    throw invalidField(
      'document',
      `cannot be read as ${format}: ${firstLine.slice(0, 300).replace(/:$/, '')}`,
    );
  }
}

function jsonOf(value: unknown, depth: number): Json {
  if (depth > LIMITS.jsonDepth) throw new Error(`It is nested more than ${LIMITS.jsonDepth} levels deep`);
  if (value instanceof Map)
    return objectOf([...value].map(([key, item]) => [String(key), jsonOf(item, depth + 1)]));
  if (Array.isArray(value)) return value.map((item) => jsonOf(item, depth + 1));
  if (typeof value === 'bigint') return parseJson(String(value));
  return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)
    ? (value as Json)
    : null;
}
