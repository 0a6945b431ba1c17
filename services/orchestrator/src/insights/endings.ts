import type { Turn } from '#contracts';
import type { Ending } from '#insights';
import type { Change, ModelRequest } from '../machine/change';
import type { ActiveTurn, ConversationState } from '../machine/state';
import { waitedMsOf } from '../machine/turn-waits';

/** Runs, nested work and tool drafts have turns only inside Toolbus. Their calls and requests to models still count. */
export function hasListedTurns({ kind, parent }: ConversationState): boolean {
  return kind === 'chat' && !parent;
}

/** The model of a turn's latest reply. Where none has replied, it is the one whose request ended the turn. */
export function modelOf({ modelRequests }: Change, turn: Pick<Turn, 'id' | 'model'>): string | undefined {
  return turn.model ?? modelRequests.find(({ turnId }) => turnId === turn.id)?.model;
}

/** The turns and requests to models that end with this change. */
export function endingsOf(change: Change): Ending[] {
  const endings = change.modelRequests.map((request) => requestEndingOf(change, request));
  if (!hasListedTurns(change.state)) return endings;
  for (const effect of change.effects)
    if (effect.type === 'report_finished_turn')
      endings.push(turnEndingOf(change, effect.turn, effect.source));
  return endings;
}

function requestEndingOf({ state, now }: Change, request: ModelRequest): Ending {
  const { agent, model, errorCode, latencyMs, costMicros } = request;
  const isStopped = errorCode === 'aborted';
  return {
    kind: 'model_calls',
    createdAt: now.getTime() - (latencyMs ?? 0),
    isTest: state.context.test && true,
    agent,
    model,
    status: isStopped ? 'cancelled' : errorCode === undefined ? 'succeeded' : 'failed',
    errorCode: isStopped ? undefined : errorCode,
    latencyMs: isStopped ? undefined : latencyMs,
    costMicros,
  };
}

function turnEndingOf(change: Change, turn: Turn, source: Partial<ActiveTurn>): Ending {
  const { state, now } = change;
  const { status, usage, calls } = turn;
  const createdAt = Date.parse(turn.created_at);
  // A greeting or a hang-up takes no time, and would hide how long users wait for answers.
  const isTimed = status === 'failed' || (status === 'completed' && usage.model_calls + calls.length > 0);
  return {
    kind: 'turns',
    createdAt,
    isTest: state.context.test && true,
    agent: turn.agent ?? undefined,
    model: modelOf(change, turn),
    status,
    errorCode: turn.error?.code,
    latencyMs: isTimed ? now.getTime() - createdAt - waitedMsOf(source, now) : undefined,
    costMicros: usage.model_cost_micros,
  };
}
