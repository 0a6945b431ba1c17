import { createHmac } from 'node:crypto';
import {
  type CallOrigin,
  type EffectiveTool,
  nestedWorkOf,
  type OnceSettings,
  TOOL_DEFAULTS,
} from '#contracts';
import { comparableJson, isJsonObject, type Json, type JsonObject, stringifyJson, textOf } from '#json';
import { fillWith, MissingVariable, placeholdersIn, TIMELESS, valueAt } from '#placeholders';
import { variablesReadBy } from '#visibility';
import { CallInsertBudget, finalArguments, scopeOf } from '../admission/final-arguments';
import { UnsendableCall } from '../calls/failures';
import { type OnceClaim, type StoredCall, toolOf, userOf } from '../calls/stored-call';

/** Who is on the phone. Unlike a time or a conversation's id, it tells one request from another. */
const PHONE_PATHS = ['system.from', 'system.to'];

const NO_USER = "The tool's once is for each user, and the call has no user.";

/** A call that a client made itself is a conversation and a turn of its own. */
export function originOf({ id, conversationId = id, spec }: StoredCall): CallOrigin {
  return spec.origin ?? { conversation_id: conversationId, turn_id: spec.turnId ?? id };
}

export function needsOnceClaim({ spec: { tool, scope } }: StoredCall): boolean {
  if (!tool || !(tool.once ?? tool.added_once) || (tool.mode ?? 'live') !== 'live') return false;
  // It will be refused for running inside itself. As a repeat, it would wait for the call that waits for it.
  const work = nestedWorkOf(tool.target);
  return !(work && scope.system.nested_in?.includes(`${work.kind} ${work.name}`));
}

/**
 * Throws where a key cannot be filled. The digests are keyed, because a short business key is easy to guess.
 * @param given The arguments before defaults, with no time in them.
 * @param tenantSecret Must never change: the keys that were taken under another would no longer be met.
 */
export async function onceClaimOf(
  call: StoredCall,
  given: JsonObject,
  tenantSecret: string,
): Promise<OnceClaim> {
  const tool = toolOf(call);
  const digestOf = (...parts: Json[]): string =>
    createHmac('sha256', tenantSecret)
      .update(stringifyJson(['once', tool.name, ...parts]))
      .digest('base64url');
  const timed = scopeOf(call.spec);
  const scope = { ...timed, system: { ...(timed.system as JsonObject), ...TIMELESS } };
  const input = await finalArguments(tool, given, scope, new CallInsertBudget());
  const phone = placeholdersIn(tool.target ?? null).filter((path) => PHONE_PATHS.includes(path));
  const request = digestOf(
    comparableJson(input),
    comparableJson(variablesReadBy(tool, call.spec.scope.variables)),
    phone.sort().map((path) => valueAt(scope, path) ?? null),
  );

  const { conversation_id, turn_id, forked_from = [] } = originOf(call);
  const user = userOf(call);
  const wholeCall: Json = user === undefined ? { request } : { request, user };
  const holders = { tenant: null, user, conversation: conversation_id, turn: turn_id };
  const withinMs = new Map<string, number>();
  const inherited: string[] = [];
  for (const { key, per = 'tenant', within_ms = TOOL_DEFAULTS.once_within_ms } of settingsOf(tool)) {
    const holder = holders[per];
    if (holder === undefined) throw new UnsendableCall('missing_user', NO_USER);
    const text = key === undefined ? wholeCall : filledKey(key, { ...scope, input });
    const digest = digestOf(per, holder, text);
    withinMs.set(digest, Math.max(within_ms, withinMs.get(digest) ?? 0));
    if (per === 'conversation') inherited.push(...forked_from.map((id) => digestOf(per, id, text)));
  }
  return {
    keys: [...withinMs].map(([digest, ms]) => ({ digest, withinMs: ms })),
    inherited: inherited.length > 0 ? inherited : undefined,
    request,
  };
}

function settingsOf({ once, added_once }: EffectiveTool): OnceSettings[] {
  return [once, added_once].flatMap((each) => (each === true ? {} : (each ?? [])));
}

/** Calls that all lack a value must not share a key, so `null` and a blank key count as unset. */
function filledKey(template: string, scope: JsonObject): string {
  const key = fillWith(template, (path) => {
    const value = valueAt(scope, path) ?? null;
    if (value === null) throw unfilled(path);
    return Array.isArray(value) || isJsonObject(value) ? comparableJson(value) : textOf(value);
  });
  if (key.trim() === '') throw unfilled(placeholdersIn(template)[0] ?? '');
  return key;
}

function unfilled(path: string): Error {
  if (!path.startsWith('input')) return new MissingVariable(path);
  return new UnsendableCall('missing_variable', `The tool's once.key needs {${path}}, which is not set.`);
}
