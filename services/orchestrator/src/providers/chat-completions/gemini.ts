import { type JsonObject, mergeObjects } from '#json';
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
const INLINED = { references: 256, depth: 8 };
const PLACEHOLDER_SIGNATURE = {
  extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } },
};

export function isGemini({ baseUrl }: WireRequest): boolean {
  return baseUrl.hostname.endsWith('.googleapis.com');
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
function geminiSchema(root: JsonObject): JsonObject {
  let references = 0;
  const convert = (given: JsonObject, followed: JsonObject[]): JsonObject => {
    const { $ref, allOf } = given;
    const target = referredSchema(root, $ref);
    const follow =
      target &&
      !followed.includes(target) &&
      followed.length < INLINED.depth &&
      references++ < INLINED.references;
    const own = withKeywords(withOpenApiKeywords(given), (keyword) => KEYWORDS.has(keyword));
    const parts = [
      follow ? convert(target, [...followed, target]) : {},
      ...listIn(allOf).map((part) => convert(objectIn(part), followed)),
      mapSubschemas(own, (schema) => convert(schema, followed)),
    ];
    return parts.reduce(combined);
  };
  return convert(root, [root]);
}

function combined(first: JsonObject, second: JsonObject): JsonObject {
  return mergeObjects(
    first,
    second,
    first.properties
      ? { properties: mergeObjects(objectIn(first.properties), objectIn(second.properties)) }
      : {},
    first.required ? { required: [...new Set([...listIn(first.required), ...listIn(second.required)])] } : {},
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
  const tools = request.tools.map((tool) => ({ ...tool, parameters: geminiSchema(tool.parameters) }));
  return { ...request, tools, messages: request.messages.map(signed) };
}
