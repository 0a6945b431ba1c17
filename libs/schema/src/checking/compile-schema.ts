import type { ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import { ExactNumber, isJsonObject, type JsonObject, mapValues, mergeObjects, ownValue } from '#json';
import { stringifyJson, textOf, withoutKeys } from '#json';
import { dialectOf, isMetaSchema, SchemaDocument } from '../structure/schema-document';
import { listIn, rewriteSchema } from '../structure/subschemas';
import { compilePattern } from './patterns';
import { withinCpuBudget } from './time-limits';
import { CHECKED_FORMATS, newUserAjv } from './user-ajv';

export interface CompiledSchema {
  /** The cache key: one character for the kind of validator, then the schema's text. */
  key: string;
  validate: ValidateFunction;
  document: SchemaDocument;
  /** Whether checking can take more than the schema's size times the value's. */
  mayBeSuperlinear: boolean;
}

const COMPILE_LIMIT_MS = 2000;
const SUPERLINEAR_KEYWORDS = [
  '$ref',
  '$dynamicRef',
  '$recursiveRef',
  'pattern',
  'patternProperties',
  'format',
];

const cache = new LRUCache<string, CompiledSchema>({
  max: 2000,
  maxSize: 8 * 1024 * 1024,
  sizeCalculation: ({ key }) => key.length,
});

/** Compiles a schema that `normaliseSchema` has passed. Throws what Ajv throws, or TimeLimitExceeded. */
export function compileSchema(schema: JsonObject, allErrors = true): CompiledSchema {
  const key = (allErrors ? '*' : '1') + stringifyJson(schema);
  let compiled = cache.get(key);
  if (!compiled) {
    compiled = withinCpuBudget(COMPILE_LIMIT_MS, () => compile(schema, key, allErrors));
    cache.set(key, compiled);
  }
  return compiled;
}

function compile(schema: JsonObject, key: string, allErrors: boolean): CompiledSchema {
  const given = new SchemaDocument(schema);
  const document = new SchemaDocument(adaptedToAjv(given));
  // An Ajv for each schema: no tenant's `$id` can meet another's, and eviction frees everything.
  const ajv = newUserAjv(dialectOf(given), {
    allErrors,
    meta: [...document.places.keys()].some(({ $ref }) => isMetaSchema($ref)),
    formats: CHECKED_FORMATS,
    code: { regExp: Object.assign((source: string) => compilePattern(source), { code: 'compilePattern' }) },
  });
  const mayBeSuperlinear = SUPERLINEAR_KEYWORDS.some((keyword) => key.includes(`"${keyword}":`));
  return { key, validate: ajv.compile(document.root), document, mayBeSuperlinear };
}

const COUNTS = /^(?:min|max)(?:Length|Items|Properties|Contains)$/;

/** Ajv would act on `$schema` and `$async`, and take an `$id` inside an example for a schema's. */
const NOT_FOR_AJV = ['$schema', '$async', 'default', 'example', 'examples'];

/** A copy that means the same, without the forms that Ajv refuses or gets wrong. */
function adaptedToAjv({ root, places }: SchemaDocument): JsonObject {
  const schemas = [...places.keys()];
  const hasReferences = schemas.some(
    (part) => '$ref' in part || '$dynamicRef' in part || '$recursiveRef' in part,
  );
  const dynamicAnchors = schemas.flatMap(({ $dynamicAnchor }) => $dynamicAnchor ?? []);
  const seenIds = new Set<unknown>();

  return rewriteSchema(root, (part) => {
    // Generators repeat a named schema wherever it is used, and Ajv refuses an `$id` that it has met.
    const keepsId = hasReferences && !seenIds.has(part.$id);
    seenIds.add(part.$id);
    const schema = mapValues(
      withoutKeys(part, keepsId ? NOT_FOR_AJV : [...NOT_FOR_AJV, '$id']),
      (value, keyword) =>
        value instanceof ExactNumber && COUNTS.test(keyword) ? Number.MAX_SAFE_INTEGER : value,
    );
    if (!Object.hasOwn(CHECKED_FORMATS, textOf(schema.format ?? null))) delete schema.format;

    // Ajv overflows its stack on a `$ref` beside an `$id`.
    if ('$id' in schema) moveIntoAllOf(schema, '$ref');
    // With one anchor to choose from, a dynamic reference is a plain one, which Ajv gets right.
    const anchor = typeof schema.$dynamicRef === 'string' ? schema.$dynamicRef.split('#')[1] : undefined;
    if (dynamicAnchors.filter((name) => name === anchor).length < 2) moveIntoAllOf(schema, '$dynamicRef');
    checkProtoByPattern(schema);
    return schema;
  });
}

function moveIntoAllOf(schema: JsonObject, keyword: '$ref' | '$dynamicRef'): void {
  const $ref = schema[keyword];
  if ($ref === undefined) return;
  schema.allOf = [...listIn(schema.allOf), { $ref }];
  delete schema[keyword];
}

/** Ajv skips a property named `__proto__`. */
function checkProtoByPattern(schema: JsonObject): void {
  const proto = isJsonObject(schema.properties) ? ownValue(schema.properties, '__proto__') : undefined;
  if (proto === undefined) return;
  const others = isJsonObject(schema.patternProperties) ? schema.patternProperties : {};
  schema.patternProperties = mergeObjects(others, { '^__proto__$': proto });
}
