import { type Call, LIMITS, type Turn, type TurnStatus, type TurnUsage } from '#contracts';
import { traceIdOf } from '#telemetry';
import { startOf } from '../messages/message';
import { bytesOf, jsonBytes, type Ref } from './payloads';
import type { ActiveTurn, Checkpoint, Conversation, ConversationState, QueuedTurn } from './state';
import { isTurnWaiting } from './waiting';
import { progressOf } from './workflow/progress';

export const NO_USAGE: TurnUsage = {
  model_calls: 0,
  input_tokens: 0,
  output_tokens: 0,
  model_cost_micros: 0,
};

export function addUsage(usage: TurnUsage, more: Partial<TurnUsage>): TurnUsage {
  return {
    model_calls: usage.model_calls + (more.model_calls ?? 0),
    input_tokens: usage.input_tokens + (more.input_tokens ?? 0),
    output_tokens: usage.output_tokens + (more.output_tokens ?? 0),
    model_cost_micros: usage.model_cost_micros + (more.model_cost_micros ?? 0),
    cache_read_tokens: (usage.cache_read_tokens ?? 0) + (more.cache_read_tokens ?? 0) || undefined,
    cache_write_tokens: (usage.cache_write_tokens ?? 0) + (more.cache_write_tokens ?? 0) || undefined,
  };
}

/** What a call may take in a turn's list once that is full. */
const SHORT_CALL_BYTES = 2048;

/** Gives a turn that has not finished. */
export function findOpenTurn(
  state: ConversationState,
  id: string,
): { turn: QueuedTurn; status: TurnStatus } | undefined {
  if (state.turn?.id === id)
    return { turn: state.turn, status: isTurnWaiting(state) ? 'waiting' : 'running' };
  const queued = state.queue.find((turn) => turn.id === id);
  return queued && { turn: queued, status: 'queued' };
}

/** A turn as the API shows it. */
export async function turnView(
  { state, payloads }: Conversation,
  turn: QueuedTurn & Partial<ActiveTurn>,
  status: TurnStatus,
): Promise<Turn> {
  const output = (await payloads.readAll(turn.output?.pieces ?? [])).join('');
  return {
    id: turn.id,
    conversation_id: state.id,
    user: state.context.user,
    suite_run_id: state.context.test?.run_id,
    status,
    stop_reason: null,
    output: startOf(output, turn.heardLength ?? Infinity),
    calls: await payloads.readAll(turn.calls ?? []),
    tool_calls: turn.clientCalls && (await payloads.read(turn.clientCalls)),
    agent: state.agent,
    state: state.state,
    model: turn.model,
    skipped_models: turn.skippedModels,
    usage: turn.usage ?? NO_USAGE,
    workflow: turn.run && (await progressOf({ state, payloads }, turn.id, turn.run)),
    trace_id: traceIdOf(turn.traceparent),
    created_at: turn.createdAt,
  };
}

/** Shows a call in its turn. A turn is sent as one piece, so it has room for only so much. */
export function listCall(
  { payloads }: Conversation,
  turn: ActiveTurn,
  position: number,
  call: Call,
  stored: Ref<Call>,
): void {
  turn.calls[position] = stored;
  const total = turn.calls.reduce((sum, listed) => sum + bytesOf(listed), 0);
  if (total <= LIMITS.turnCallsBytes) return;
  turn.calls[position] = payloads.store(
    'call',
    shortenedCall(call, LIMITS.turnCallsBytes - total + bytesOf(stored)),
  );
}

/** The call without its output, and without its arguments too if it would still take more than `room`. */
export function shortenedCall(call: Call, room: number): Call {
  const shortened = { ...call, output: null, text: undefined, output_omitted: true };
  if (jsonBytes(shortened) <= Math.max(room, SHORT_CALL_BYTES)) return shortened;
  return {
    ...shortened,
    arguments: {},
    repairs: undefined,
    error: call.error && { ...call.error, message: startOf(call.error.message, SHORT_CALL_BYTES / 4) },
    attempts: call.attempts.map(({ error, ...attempt }) => attempt),
    pending_approvals: call.pending_approvals?.map(withoutArguments),
    pending_connections: call.pending_connections?.map(withoutArguments),
  };
}

function withoutArguments(pending: Call): Call {
  return { ...pending, arguments: {}, output_omitted: true };
}

export function checkpointOf({
  agent,
  pin,
  state,
  variables,
  generated,
  unknownCalls,
  foundTools,
  messageCount,
  turn,
}: ConversationState): Checkpoint {
  // An open step's message has calls without results, which no model accepts.
  const unanswered = turn?.step && !turn.opening ? 1 : 0;
  return {
    agent,
    pin,
    state,
    variables,
    generated,
    unknownCalls,
    foundTools,
    messageCount: messageCount - unanswered,
  };
}

/** Where a fork would start now. The calls whose results have not joined the history go with it. */
export function forkPointOf(state: ConversationState): Checkpoint {
  const { id: conversationId, calls, inbox, inheritedCalls = [] } = state;
  const checkpoint = checkpointOf(state);
  const unreported = [
    ...inheritedCalls,
    // A workflow's node has no message in the history.
    ...calls.flatMap(({ id, node, effectSignature }) =>
      node ? [] : { id, conversationId, effectSignature },
    ),
    ...inbox.flatMap(({ lateResult: { callId: id, effectSignature } = {} }) =>
      id ? { id, conversationId, effectSignature, isCaptured: true } : [],
    ),
  ];
  return unreported.length > 0 ? { ...checkpoint, inheritedCalls: unreported } : checkpoint;
}
