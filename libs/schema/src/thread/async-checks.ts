// What a service calls for a request: each gives the result of its namesake, and leaves large input to a thread.
import { hasCode } from '#contracts';
import { type Json, type JsonObject, stringifyJson } from '#json';
import { MAX_FULLY_EXPLAINED_SIZE, measure } from '../checking/large-values';
import type { Problem } from '../explaining/problem';
import type { RepairedArguments } from '../repairing/repair-arguments';
import { SchemaThread } from './schema-thread';
import { TASKS } from './tasks';

/** Ajv takes about 70 ms to compile a schema with this many values. */
const MAX_QUICK_VALUES = 1000;

const thread = new SchemaThread(TASKS, require.resolve('./schema.worker'));

/** For a schema, or a definition that holds some. */
export function isSlowToCompile(value: unknown): boolean {
  const { values, hasLazyPart } = measure(value);
  return hasLazyPart || values > MAX_QUICK_VALUES;
}

function isSlowToCheck(schema: JsonObject, value: Json): boolean {
  return measure(value).size > MAX_FULLY_EXPLAINED_SIZE || isSlowToCompile(schema);
}

export function checkValueAsync(schema: JsonObject, value: Json): Promise<Problem[]> {
  return thread.run('checkValue', [schema, value], { isSlow: isSlowToCheck(schema, value) });
}

export async function dropOptionalNullsAsync(schema: JsonObject, args: JsonObject): Promise<JsonObject> {
  if (!stringifyJson(args).includes('":null')) return args;
  return thread.run('dropOptionalNulls', [schema, args], { isSlow: isSlowToCheck(schema, args) });
}

export async function repairArgumentsAsync(
  schema: JsonObject,
  text: string,
): Promise<RepairedArguments | undefined> {
  try {
    return await thread.run('repairArguments', [schema, text], { isSlow: isSlowToCheck(schema, text) });
  } catch (error) {
    if (hasCode(error, 'too_large')) return undefined;
    throw error;
  }
}

export function normaliseParametersAsync(given: JsonObject | undefined, field: string): Promise<JsonObject> {
  return thread.run('normaliseParameters', [given, field], { isSlow: isSlowToCompile(given) });
}

export function normaliseSchemaAsync(given: JsonObject, field: string): Promise<JsonObject> {
  return thread.run('normaliseSchema', [given, field], { isSlow: isSlowToCompile(given) });
}
