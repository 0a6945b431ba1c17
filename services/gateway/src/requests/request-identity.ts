import { createHash } from 'node:crypto';
import { setImmediate as nextRound } from 'node:timers/promises';
import { type Caller, derivedId, invalidField, newId, type Operation, type Preconditions } from '#contracts';
import { stringifyJson } from '#json';
import type { CheckedInput } from './check-input';

export const IDEMPOTENCY_KEY_CHARS = 255;
/** Stands for a tenant in the ids of the operator's requests. */
const OPERATOR = '00000000-0000-8000-8000-000000000000';
/** Sorting this much JSON takes a few milliseconds, after which other requests get their turn. */
const SLICE_CHARS = 32 * 1024;

/** The same tenant, operation and key always give the same id, so no service needs a table of keys. */
export async function identifyRequest(
  operation: Operation,
  caller: Caller | undefined,
  { params, query, body }: CheckedInput,
  idempotencyKey: string | undefined,
  preconditions?: Preconditions,
): Promise<{ request_id: string; fingerprint?: string }> {
  // A conditional change whose reply was lost would otherwise conflict with itself.
  const takesKey = operation.repeatable || preconditions;
  if (idempotencyKey === undefined || !takesKey) return { request_id: newId() };
  // A file's bytes may be yet to come. The store compares them.
  const identifying = operation.binary === 'body' ? [query, body.media_type] : [params, body];
  // A draft's answer must not pass for that of a save which serves.
  if (query.draft === true) identifying.push('draft');
  const request = await withSortedKeys(
    stringifyJson([...identifying, ...(preconditions ? [preconditions] : [])]),
  );
  const keySpace = caller ? keySpaceOf(caller) : OPERATOR;
  return {
    request_id: derivedId(caller?.tenant_id ?? OPERATOR, keySpace, operation.id, unquoted(idempotencyKey)),
    fingerprint: createHash('sha256').update(request).digest('hex'),
  };
}

/** A browser's token and a key with a fixed user can neither collide with others' keys nor learn of them. */
function keySpaceOf({ tenant_id, conversation_id, restrictions }: Caller): string {
  return conversation_id ?? (restrictions?.user === undefined ? tenant_id : `user:${restrictions.user}`);
}

/** The standard writes the key as a quoted string, and most clients write it bare. */
function unquoted(written: string): string {
  const key = /^"(.*)"$/s.exec(written)?.[1]?.replace(/\\(["\\])/g, '$1') ?? written;
  if (key.length === 0 || key.length > IDEMPOTENCY_KEY_CHARS) {
    throw invalidField('Idempotency-Key', `must have 1 to ${IDEMPOTENCY_KEY_CHARS} characters`);
  }
  return key;
}

interface OpenObject {
  textBefore: string;
  members: { key: string; text: string }[];
  key?: string;
  openArrays: number;
}

/**
 * Some languages write a map's keys in another order each time. This works on compact JSON text, because building
 * a body of a million values would block the event loop for a second.
 */
async function withSortedKeys(json: string): Promise<string> {
  const open: OpenObject[] = [];
  let text = '';
  let copiedTo = 0;
  const takeText = (end: number): string => {
    const taken = text + json.slice(copiedTo, end);
    text = '';
    copiedTo = end + 1;
    return taken;
  };
  for (let at = 0, sliceEnd = SLICE_CHARS; at < json.length; at++) {
    if (at > sliceEnd) {
      await nextRound();
      sliceEnd = at + SLICE_CHARS;
    }
    const character = json[at];
    const object = open.at(-1);
    if (character === '"') {
      const start = at;
      for (at++; json[at] !== '"'; at++) if (json[at] === '\\') at++;
      if (object) object.key ??= JSON.parse(json.slice(start, at + 1)) as string;
    } else if (character === '{') {
      open.push({ textBefore: takeText(at), members: [], openArrays: 0 });
    } else if (object && (character === '[' || character === ']')) {
      object.openArrays += character === '[' ? 1 : -1;
    } else if (object?.openArrays === 0 && (character === ',' || character === '}')) {
      object.members.push({ key: object.key ?? '', text: takeText(at) });
      object.key = undefined;
      if (character === ',') continue;
      const sorted = object.members.sort((a, b) => (a.key < b.key ? -1 : 1));
      text = `${object.textBefore}{${sorted.map((member) => member.text).join()}}`;
      open.pop();
    }
  }
  return takeText(json.length);
}
