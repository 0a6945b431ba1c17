// Keeps a model from sending one call over and over. Repeats across conversations are the executor's `once`.
import { hash } from 'node:crypto';
import { type Call, type EffectiveTool, isIdempotent } from '#contracts';
import { comparableJson, entriesOf, type Json, type JsonObject, objectOf, ownValue } from '#json';
import { valueAt } from '#placeholders';
import { variableUsesOf } from '#visibility';
import type { ActiveTurn, Conversation, ConversationState, OpenCall, WantedCall } from './state';

/** The state is rewritten at every commit, so the oldest give way. */
const MAX_UNKNOWN_CALLS = 128;

/** The same for calls of one tool with equal arguments. */
export function signatureOf(toolName: string, ...values: Json[]): string {
  return hash('sha256', comparableJson([toolName, ...values]), 'base64url').slice(0, 22);
}

/** Whether a call of this tool is sent, and is not harmless to send again. */
export function hasEffect(tool: EffectiveTool): boolean {
  return (tool.mode ?? 'live') === 'live' && !isIdempotent(tool) && !tool.speaker?.model;
}

/** The same for calls that would have the same effect. Gives nothing for a tool that has none. */
export function effectSignatureOf(
  tool: EffectiveTool,
  args: JsonObject,
  variables: JsonObject,
): string | undefined {
  if (!hasEffect(tool)) return undefined;
  // The executor drops these, so a model that varies them still asks for the same.
  const isDropped = ([name, value]: [string, Json]): boolean =>
    value === null || ownValue(tool.inputs, name)?.visible === false;
  const entries = entriesOf(args);
  const sent = entries.some(isDropped) ? objectOf(entries.filter((entry) => !isDropped(entry))) : args;
  const paths = (variableUsesOf(tool).read ?? []).filter((path) => path !== 'vars');
  return signatureOf(tool.name, sent, ...paths.map((path) => valueAt({ vars: variables }, path) ?? null));
}

/** The model made the same call in an earlier step, here or before a fork, and has not had its result. */
export function isStillPending(
  { calls, inbox, inheritedCalls = [] }: ConversationState,
  effectSignature: string,
): boolean {
  const pending = [
    ...calls.filter(({ detached, withdrawn }) => detached && !withdrawn),
    ...inbox.flatMap(({ lateResult }) => lateResult ?? []),
    ...inheritedCalls,
  ];
  return pending.some((call) => call.effectSignature === effectSignature);
}

/** Counts a call that the model asks for, and gives what its order must say about earlier ones. */
export async function countCall(
  { state, payloads }: Conversation,
  turn: ActiveTurn,
  effectSignature: string,
  maxRepeats: number,
): Promise<Pick<WantedCall, 'refusal' | 'earlier_call_id'>> {
  const positions = ((turn.sentCalls ??= {})[effectSignature] ??= []);
  const first = positions.length >= maxRepeats && turn.calls[positions[0] as number];
  if (first) {
    const times = maxRepeats === 1 ? 'once' : `${maxRepeats} times`;
    const message = `This same call has been made ${times} in this turn, which is the agent's max_repeats.`;
    return { refusal: { code: 'repeated_call', message }, earlier_call_id: (await payloads.read(first)).id };
  }
  positions.push(turn.calls.length);
  return {
    earlier_call_id: state.unknownCalls?.find((call) => call.effectSignature === effectSignature)?.id,
  };
}

/** For a call that has ended, in its own turn. */
export function noteResultInTurn(
  turn: ActiveTurn,
  { effectSignature, position }: OpenCall,
  call: Call,
): void {
  if (call.error?.code === 'repeated_call') turn.mustAnswer = true;
  const positions = effectSignature && turn.sentCalls?.[effectSignature];
  // It was not sent, and the model needs to hear again what is wrong with it.
  if (positions && call.error?.code === 'invalid_arguments' && positions.includes(position))
    positions.splice(positions.indexOf(position), 1);
}

/** Remembers a call that has ended `unknown`, until the same call has succeeded. */
export function trackUnknown(
  state: ConversationState,
  effectSignature: string | undefined,
  { id, status, repeat_of }: Pick<Call, 'id' | 'status' | 'repeat_of'>,
): void {
  if (!effectSignature || (status !== 'unknown' && !state.unknownCalls)) return;
  const others = (state.unknownCalls ?? []).filter((call) => call.effectSignature !== effectSignature);
  if (status === 'unknown')
    state.unknownCalls = [...others, { id: repeat_of ?? id, effectSignature }].slice(-MAX_UNKNOWN_CALLS);
  else if (status === 'succeeded') state.unknownCalls = others.length > 0 ? others : undefined;
}
