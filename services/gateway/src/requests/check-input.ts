import type { TSchema } from '@sinclair/typebox';
import { checkNotMeantAsDraft, Closed, Id, LIMITS, notFound, type Operation, ToolbusError } from '#contracts';
import { entriesOf, isJsonObject, type JsonObject, objectOf, stringifyJson } from '#json';
import { checkFieldCount, contractChecker, refusalOf } from '#schema';
import type { RawInput } from './api-request';

export interface CheckedInput {
  params: JsonObject;
  query: JsonObject;
  body: JsonObject;
}

const NO_BODY = Closed({});
const QUOTED_CHARS = 100;
const ID = new RegExp(Id.pattern as string);

export function checkInput(
  operation: Operation,
  { params = {}, query = {}, body = {} }: RawInput,
): CheckedInput {
  if (!isJsonObject(body)) throw new ToolbusError('invalid_request', 'The body must be a JSON object.');
  checkFieldCount(body);
  if (fieldOf(operation.query, 'draft') && query.draft !== true)
    checkNotMeantAsDraft(body, 'draft', 'add ?draft=true to the address');
  assertWellFormedId(operation.params, 'id', params.id);
  assertWellFormedId(operation.body ?? NO_BODY, 'conversation_id', body.conversation_id);
  const input = {
    params: checked(operation.params, params as JsonObject),
    query: checked(operation.query, query as JsonObject),
    body: checked(operation.body ?? NO_BODY, body),
  };
  assertVariablesFit(input.body);
  return input;
}

/** A malformed id gets the same 404 as an unknown one. */
function assertWellFormedId(schema: TSchema, name: string, id: unknown): void {
  if (typeof id !== 'string' || !isId(schema, name) || ID.test(id)) return;
  throw notFound(`resource with the ${name}`, id.slice(0, QUOTED_CHARS));
}

function checked(schema: TSchema, given: JsonObject): JsonObject {
  // Ids are compared as text and used in subjects, so they have one spelling from here on.
  const value = objectOf(
    entriesOf(given)
      .filter(([name]) => !fieldOf(schema, name)?.readOnly)
      .map(([name, field]) => [
        name,
        typeof field === 'string' && isId(schema, name) ? field.toLowerCase() : field,
      ]),
  );
  const errors = contractChecker(schema)(value);
  if (errors.length > 0) throw refusalOf(errors);
  return value;
}

export function fieldOf(schema: TSchema, name: string): TSchema | undefined {
  const fields = (schema.properties ?? {}) as Record<string, TSchema>;
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}

function isId(schema: TSchema, name: string): boolean {
  return fieldOf(schema, name)?.pattern === Id.pattern;
}

function assertVariablesFit({ variables }: JsonObject): void {
  if (variables === undefined || Buffer.byteLength(stringifyJson(variables)) <= LIMITS.variablesBytes) return;
  const message = `must be at most ${LIMITS.variablesBytes} bytes as JSON`;
  throw new ToolbusError('too_large', `variables ${message}.`, { errors: [{ field: 'variables', message }] });
}
