import { derivedId, type Failure, runStatusOf, type StopReason, type Turn } from '#contracts';
import type { JsonObject } from '#json';
import type { Change } from './change';
import { stopGenerations } from './generations';
import type { ActiveTurn, ConversationState, Ending, QueuedTurn, Run, StoredCheckpoint } from './state';
import { forkPointOf, turnView } from './turn-view';

type TurnEnd = Pick<Turn, 'status' | 'error' | 'transfer' | 'data'> & { stop_reason?: StopReason };

export function completed(reason: StopReason): TurnEnd {
  return { status: 'completed', stop_reason: reason };
}

export function failed({ code, message }: Failure): TurnEnd {
  return { status: 'failed', error: { code, message } };
}

export function isOfResumableKind({ kind, parent, context }: ConversationState, run: Run): boolean {
  return kind === 'run' && !parent && !context.test && !run.isNodeTest;
}

/** Ends the running turn or a queued one. */
export async function finishTurn(
  change: Change,
  source: QueuedTurn & Partial<ActiveTurn>,
  end: TurnEnd,
): Promise<void> {
  const { state, payloads } = change;
  if (state.turn === source) state.turn = undefined;
  else state.queue = state.queue.filter((queued) => queued !== source);
  stopGenerations(change, (generation) => generation.turnId === source.id);

  const turn = Object.assign(await turnView(change, source, end.status), end, {
    finished_at: change.timestamp,
  });
  const hasFailed = source.run && ['failed', 'unknown'].includes(runStatusOf(turn));
  if (hasFailed && isOfResumableKind(state, source.run!)) turn.workflow!.resumable = true;
  const effects =
    source.type === 'completion' && end.status !== 'completed' && state.completionOrigin?.effects;
  if (effects && effects.length > 0) turn.effects = effects;
  // The finished turn holds these itself.
  payloads.release(...(source.output?.pieces ?? []), source.clientCalls, source.run?.output);
  const { event: eventId, bytes } = change.emit('turn.finished', turn.id, turn);
  const checkpoint: StoredCheckpoint = forkPointOf(state);
  const { toolChoice, outputSchema } = source;
  if (toolChoice ?? outputSchema) checkpoint.options = { toolChoice, outputSchema };
  if (source.run) checkpoint.run = { ...source.run, output: undefined };
  change.writeTurn(turn.id, { finished: { turn, eventId, checkpoint } });
  change.effects.push({ type: 'report_finished_turn', turn, source, bytes });
  notifySubscribers(change, turn);
}

export async function cancelQueuedTurns(change: Change, error: Failure): Promise<void> {
  for (const queued of change.state.queue) await finishTurn(change, queued, { status: 'cancelled', error });
}

export async function endConversation(change: Change, turn: QueuedTurn, ending: Ending): Promise<void> {
  change.state.ended = ending;
  change.state.followUp = undefined;
  change.emit('conversation.ended', turn.id, ending);
  const reason = ending.reason === 'hang_up' ? 'silent' : ending.reason;
  await finishTurn(change, turn, { ...completed(reason), transfer: ending.transfer });
  await cancelQueuedTurns(change, {
    code: 'conversation_ended',
    message: 'The conversation ended before this turn could start.',
  });
}

/** The notification commits with the turn, through the usage outbox. Drafts, tests and nested work are no client's turns. */
function notifySubscribers({ state, usage, timestamp }: Change, turn: Turn): void {
  const isRun = state.kind === 'run';
  const type = isRun ? 'workflow_run.finished' : 'turn.finished';
  const subscriptions = state.context.billing?.subscribers?.[type];
  if (!subscriptions || state.parent || state.kind === 'draft' || state.context.test) return;
  const { id, conversation_id, user, agent, status, stop_reason, trace_id } = turn;
  const outcome = { user, status, error_code: turn.error?.code ?? null, usage: turn.usage, trace_id };
  const data = isRun
    ? { run_id: id, workflow: turn.workflow?.name ?? null, ...outcome }
    : { turn_id: id, conversation_id, agent, stop_reason, ...outcome };
  usage.push({
    id: derivedId(id, conversation_id, 'finished notice'),
    tenant_id: state.context.tenant_id,
    user,
    occurred_at: timestamp,
    amounts: {},
    notice: { type, subscriptions, data: data as JsonObject },
  });
}
