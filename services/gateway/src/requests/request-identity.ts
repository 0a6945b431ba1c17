import { createHash } from 'node:crypto';
import { type Caller, derivedId, invalidField, newId, type Operation } from '#contracts';
import { entriesOf, isJsonObject, type Json, objectOf, stringifyJson } from '#json';
import type { CheckedInput } from './check-input';

export const IDEMPOTENCY_KEY_CHARS = 255;

/** The same tenant, operation and key always give the same id, so the owner needs no table of keys. */
export function identifyRequest(
  operation: Operation,
  caller: Caller | undefined,
  { params, body }: CheckedInput,
  idempotencyKey: string | undefined,
): { request_id: string; fingerprint?: string } {
  if (idempotencyKey === undefined || !operation.repeatable || !caller) return { request_id: newId() };
  // A browser's keys are its conversation's own, so it cannot use up a key that the tenant will need.
  const keySpace = caller.conversation_id ?? caller.tenant_id;
  const request = stringifyJson(withSortedKeys([params, body]));
  return {
    request_id: derivedId(caller.tenant_id, keySpace, operation.id, unquoted(idempotencyKey)),
    fingerprint: createHash('sha256').update(request).digest('hex'),
  };
}

/** The standard writes the key as a quoted string, and most clients write it bare. */
function unquoted(written: string): string {
  const key = /^"(.*)"$/s.exec(written)?.[1]?.replace(/\\(["\\])/g, '$1') ?? written;
  if (key.length === 0 || key.length > IDEMPOTENCY_KEY_CHARS) {
    throw invalidField('Idempotency-Key', `must have 1 to ${IDEMPOTENCY_KEY_CHARS} characters`);
  }
  return key;
}

/** Some languages write a map's keys in another order each time. */
function withSortedKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isJsonObject(value)) return value;
  const entries = entriesOf(value).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return objectOf(entries.map(([key, field]) => [key, withSortedKeys(field)]));
}
