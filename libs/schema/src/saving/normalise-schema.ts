import { invalidField, LIMITS, ToolbusError } from '#contracts';
import { entriesOf, type Json, type JsonObject, mergeObjects, objectOf, stringifyJson } from '#json';
import { withoutKeys } from '#json';
import { compileSchema } from '../checking/compile-schema';
import { CpuBudgetSpent, TimeLimitExceeded, withinCpuBudget } from '../checking/time-limits';
import { describeProblems } from '../explaining/problem';
import { dialectOf, SchemaDocument } from '../structure/schema-document';
import { rewriteSchema } from '../structure/subschemas';
import { metaValidatorFor, schemaProblems } from './schema-problems';

const INSPECTION_LIMIT_MS = 1000;
const MAX_PROBLEMS = 20;

/** The schema as it is stored, sure to compile. Throws a ToolbusError that names the place under `field`. */
export function normaliseSchema(given: JsonObject, field: string): JsonObject {
  const bytes = Buffer.byteLength(stringifyJson(given));
  if (bytes > LIMITS.schemaBytes) {
    throw invalidField(field, `has ${bytes} bytes, and a schema may have ${LIMITS.schemaBytes}.`);
  }
  const document = new SchemaDocument(withoutOlderForms(given));
  // Compiled here, outside the time limit, because all tenants share it.
  metaValidatorFor(dialectOf(document));

  const errors = withRequestErrors(field, () =>
    withinCpuBudget(INSPECTION_LIMIT_MS, () => schemaProblems(document, field).slice(0, MAX_PROBLEMS)),
  );
  if (errors.length > 0) throw new ToolbusError('invalid_request', describeProblems(errors), { errors });
  withRequestErrors(field, () => compileSchema(document.root));
  return document.root;
}

function withRequestErrors<T>(field: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof CpuBudgetSpent) {
      const detail = `${field} was not examined: this tenant's schemas have used up their time. Try again in a few seconds, or send fewer or simpler ones.`;
      throw new ToolbusError('rate_limited', detail, { retry_after_ms: error.retryAfterMs });
    }
    if (error instanceof TimeLimitExceeded) {
      throw invalidField(field, 'is too complex: use fewer or simpler subschemas, references and patterns.');
    }
    throw invalidField(field, `is not a usable JSON Schema: ${(error as Error).message}.`);
  }
}

const EXCLUSIVE_BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };

/** These can refuse null whatever `type` says. */
const COMBINERS = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'const'];

/** Rewrites what only OpenAPI 3.0 and draft-04 allow, so that every validator and provider reads it alike. */
function withoutOlderForms(schema: JsonObject): JsonObject {
  return rewriteSchema(schema, (part) => withoutNullable(withNumericBounds(part)));
}

function withNumericBounds(given: JsonObject): JsonObject {
  return Object.entries(EXCLUSIVE_BOUNDS).reduce((schema, [exclusive, inclusive]) => {
    const [flag, limit] = [schema[exclusive], schema[inclusive]];
    if (typeof flag !== 'boolean') return schema;
    if (!flag || limit === undefined) return withoutKeys(schema, [exclusive]);
    return mergeObjects(withoutKeys(schema, [inclusive]), { [exclusive]: limit });
  }, given);
}

function withoutNullable(given: JsonObject): JsonObject {
  if (!('nullable' in given)) return given;
  const schema = withoutKeys(given, ['nullable']);
  if (given.nullable !== true) return schema;

  if (schema.type !== undefined) schema.type = including([schema.type].flat(), 'null');
  if (Array.isArray(schema.enum)) schema.enum = including(schema.enum, null);
  const combiners = entriesOf(schema).filter(([keyword]) => COMBINERS.includes(keyword));
  if (combiners.length === 0) return schema;
  return mergeObjects(withoutKeys(schema, COMBINERS), { anyOf: [objectOf(combiners), { type: 'null' }] });
}

function including(list: Json[], value: Json): Json[] {
  return list.includes(value) ? list : [...list, value];
}
