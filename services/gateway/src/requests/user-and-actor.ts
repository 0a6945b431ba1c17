import { type Caller, invalidField, type Operation, ToolbusError, UserId } from '#contracts';
import { mergeObjects } from '#json';
import { type CheckedInput, fieldOf } from './check-input';

export const ACTOR_HEADER = 'Toolbus-Actor';
export const USER_HEADER = 'Toolbus-User';

/** RFC 8187's form, for what a header cannot carry as it is. Any other value is literal, a `%` included. */
const ENCODED = /^UTF-8''(.*)$/is;
const PERSON_ID = new RegExp(UserId.pattern as string, 'u');

export function isPersonId(value: unknown): value is string {
  return typeof value === 'string' && PERSON_ID.test(value);
}

/** The user or actor whom a header names. An empty header is refused: it is most likely a variable left unset. */
export function personIn(header: string, written: string | undefined): string | undefined {
  if (written === undefined) return undefined;
  const encoded = ENCODED.exec(written)?.[1];
  const id = encoded === undefined ? written : percentDecoded(header, encoded);
  if (!isPersonId(id)) throw invalidField(header, 'must have 1 to 200 printable characters');
  return id;
}

function percentDecoded(header: string, encoded: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw invalidField(header, "must be percent-encoded UTF-8 after UTF-8''");
  }
}

/** Gives a key's fixed user to each body and query that can name one, and refuses any other. */
export function withFixedUser(
  operation: Operation,
  caller: Caller | undefined,
  input: CheckedInput,
): CheckedInput {
  if (caller?.restrictions?.user === undefined) return input;
  const { user } = caller.restrictions;
  const filled = { ...input };
  for (const part of ['query', 'body'] as const) {
    const schema = operation[part];
    if (!schema || !fieldOf(schema, 'user')) continue;
    assertOwnUser(caller, input[part].user ?? user);
    filled[part] = mergeObjects(input[part], { user });
  }
  return filled;
}

export function assertOwnUser({ restrictions }: Caller, named: unknown): void {
  const fixed = restrictions?.user;
  if (fixed === undefined || named === fixed) return;
  throw new ToolbusError('forbidden', `This key acts only for the user "${fixed}", and cannot name another.`);
}

/** A browser's token has its conversation's user, and is in the hands of someone who could claim to be anyone. */
export function actingFor(
  caller: Caller | undefined,
  { body }: CheckedInput,
  writtenActor: string | undefined,
): { caller: Caller | undefined; actor?: string } {
  if (caller?.conversation_id) return { caller };
  const actor = personIn(ACTOR_HEADER, writtenActor);
  if (!caller) return { caller, actor };
  const user = (body.user as string | undefined) ?? caller.restrictions?.user;
  return { caller: { ...caller, user, actor } };
}
