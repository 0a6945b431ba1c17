import { LIMITS } from '#contracts';
import { type JsonObject, mergeObjects, stringifyJson } from '#json';
import { callsIn } from '../../messages/message';
import { listIn, objectIn } from '../json-fields';
import { mapSubschemas, referredSchema, withKeywords } from '../request/subschemas';
import type { WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';

const KEYWORDS = new Set(
  `type format description nullable enum items properties required anyOf pattern default
   minimum maximum minLength maxLength minItems maxItems minProperties maxProperties`.split(/\s+/),
);
/** References may be recursive, or multiply. Past these bounds, a reference accepts any value. */
const INLINED = { references: 256, depth: 8, length: LIMITS.schemaBytes };
const PLACEHOLDER_SIGNATURE = {
  extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } },
};

const copies = new WeakMap<JsonObject, JsonObject>();

export function isGemini({ vendor }: Pick<WireRequest, 'vendor'>): boolean {
  return vendor?.startsWith('gcp.') ?? false;
}

/** A proxy that is not known may pass the request on to Google as it is. */
export function needsSignatures(request: WireRequest): boolean {
  return isGemini(request) || (!request.vendor && /gemini/i.test(request.model));
}

function withOpenApiKeywords(schema: JsonObject): JsonObject {
  const types = listIn(schema.type).filter((type) => type !== 'null');
  const values = schema.const === undefined ? listIn(schema.enum) : [schema.const];
  const texts = values.filter((value) => value !== null);
  return mergeObjects(
    withKeywords(
      schema,
      (keyword) => keyword !== 'enum' && !(keyword === 'type' && Array.isArray(schema.type)),
    ),
    types.length === 1 ? { type: types[0] ?? null } : {},
    listIn(schema.type).includes('null') ? { nullable: true } : {},
    texts.length > 0 && texts.every((value) => typeof value === 'string')
      ? { type: 'string', enum: texts }
      : {},
    schema.oneOf ? { anyOf: schema.oneOf } : {},
  );
}

/** Gemini reads a subset of OpenAPI schemas. */
export function geminiSchema(schema: JsonObject): JsonObject {
  const copy = copies.get(schema) ?? toOpenApiSubset(schema);
  copies.set(schema, copy);
  return copy;
}

function toOpenApiSubset(root: JsonObject): JsonObject {
  let references = 0;
  let inlinedLength = 0;
  const convert = (given: JsonObject, followed: JsonObject[]): JsonObject => {
    const { $ref, allOf } = given;
    const target = referredSchema(root, $ref);
    const follow =
      target &&
      !followed.includes(target) &&
      followed.length < INLINED.depth &&
      references++ < INLINED.references &&
      inlinedLength < INLINED.length;
    if (follow) inlinedLength += stringifyJson(target).length;
    const own = withKeywords(withOpenApiKeywords(given), (keyword) => KEYWORDS.has(keyword));
    const parts = [
      follow ? convert(target, [...followed, target]) : {},
      ...listIn(allOf).map((part) => convert(objectIn(part), followed)),
      mapSubschemas(own, (schema) => convert(schema, followed)),
    ];
    return combined(parts);
  };
  return convert(root, [root]);
}

/** One schema with the keywords, properties and required names of all. */
function combined(schemas: JsonObject[]): JsonObject {
  const merges = (keyword: string): boolean => schemas.slice(0, -1).some((schema) => schema[keyword]);
  return mergeObjects(
    ...schemas,
    merges('properties')
      ? { properties: mergeObjects(...schemas.map((schema) => objectIn(schema.properties))) }
      : {},
    merges('required')
      ? { required: [...new Set(schemas.flatMap((schema) => listIn(schema.required)))] }
      : {},
  );
}

/** The first call of each step needs a signature, even if another model made it. */
function signed(message: WireMessage): WireMessage {
  if (message.role !== 'assistant') return message;
  const [first] = callsIn(message.parts);
  if (!first || first.fields?.extra_content) return message;
  const parts = message.parts.map((part) =>
    part === first ? { ...first, fields: PLACEHOLDER_SIGNATURE } : part,
  );
  return { ...message, parts };
}

export function forGemini(request: WireRequest): WireRequest {
  return { ...request, messages: request.messages.map(signed) };
}
