import type { Failure } from '#contracts';
import type { HistoryMessage } from '../messages/history-message';
import { callsIn, startOfParts, textOfParts } from '../messages/message';
import { scheduleFollowUp } from './call-update';
import type { Change } from './change';
import { appendResult } from './close-step';
import { cancelQueuedTurns, completed, failed, finishTurn } from './finish-turn';
import { NOTES } from './model-notes';
import { withdrawCalls } from './order-call';
import type { ActiveTurn, OpenCall } from './state';
import { takeContent } from './step-result';

export async function cancelTurn(change: Change, id: string): Promise<void> {
  const { turn, queue } = change.state;
  const queued = queue.find((each) => each.id === id);
  if (queued) await finishTurn(change, queued, { status: 'cancelled' });
  if (turn?.id !== id) return;
  turn.stopping = 'cancelled';
  withdrawCalls(change, ({ turnId }) => turnId === id);
}

/** Cancels every turn and call, and starts no follow-up. */
export async function stopAllWork(change: Change): Promise<void> {
  const { turn, queue } = change.state;
  change.state.followUp = undefined;
  for (const { id } of turn ? [...queue, turn] : queue) await cancelTurn(change, id);
  withdrawCalls(change, () => true);
}

/** Stops the running turn, unless another one is named. */
export function interruptTurn({ state: { turn } }: Change, id: string | undefined): void {
  if (turn && !turn.opening && !turn.run && (id ?? turn.id) === turn.id) turn.stopping ??= 'interrupted';
}

/** Ends an interrupted or cancelled turn. Every call of its open step gets a result, if only a provisional one. */
export async function abandonTurn(change: Change, turn: ActiveTurn): Promise<void> {
  const { state, payloads } = change;
  const isCancelled = turn.stopping === 'cancelled';
  for (const stepCall of turn.step ?? []) {
    const { callId, result } = stepCall;
    if (result) {
      appendResult(change, turn, stepCall, await takeContent(payloads, result));
      if (result.action.type === 'ending') scheduleFollowUp(state, callId, turn, result.action);
      continue;
    }
    const open = state.calls.find(({ id }) => id === callId);
    if (open) detach(open);
    const stillOpen = open?.wait ? NOTES.stillWaiting(open.wait) : NOTES.stillRunning;
    if (!turn.opening)
      appendResult(change, turn, stepCall, { text: isCancelled ? NOTES.withdrawn : stillOpen });
    else if (!isCancelled && open?.wait?.connectors) {
      // No message has this call, and the model could not otherwise ask the user to connect.
      const text = NOTES.calledOnStart(stepCall.toolName ?? '', stillOpen);
      change.append({ role: 'late_result', parts: [{ type: 'result', callId, text }], turnId: turn.id });
    }
  }
  turn.step = turn.clientCalls = undefined;
  if (isCancelled) withdrawCalls(change, ({ turnId }) => turnId === turn.id);
  await finishTurn(change, turn, isCancelled ? { status: 'cancelled' } : completed('interrupted'));
}

function detach(call: OpenCall): void {
  call.detached = { blocksCalls: !call.wait && !call.idleUntil, startsTurn: true };
}

/**
 * For an input that the machine cannot apply, and that would otherwise come again for ever. It fails the running
 * turn and cancels the queued ones, without reading the values that may be the cause.
 */
export async function failOpenTurns(change: Change, error: Failure): Promise<void> {
  const { state } = change;
  const { turn } = state;
  state.followUp = undefined;
  if (turn) {
    if (!turn.opening)
      for (const { callId } of turn.step ?? [])
        appendResult(change, turn, { callId }, { text: NOTES.turnFailed });
    for (const call of state.calls) if (call.turnId === turn.id && !call.detached) detach(call);
    withdrawCalls(change, ({ turnId }) => turnId === turn.id);
    turn.step = turn.clientCalls = undefined;
    await finishTurn(change, turn, failed(error));
  }
  await cancelQueuedTurns(change, error);
}

/** Cuts a turn's messages to the start of its output that the user heard. */
export function keepOnlyHeard(
  change: Change,
  turnId: string,
  heardLength: number,
  history: readonly { position: number; message: HistoryMessage }[],
): void {
  const { turn } = change.state;
  if (turn?.id === turnId && turn.stopping)
    turn.heardLength = Math.min(heardLength, turn.heardLength ?? Infinity);
  for (const { position, message } of history) {
    if (message.role !== 'assistant' || message.turnId !== turnId) continue;
    const parts = startOfParts(message.parts, heardLength - (message.outputOffset ?? 0));
    if (textOfParts(parts) === textOfParts(message.parts)) continue;
    // A provider's own copy of a plain answer would bring the unheard words back.
    const plain = { parts: parts.filter(({ type }) => type === 'text'), providerData: undefined };
    change.rewrite(position, { ...message, ...(callsIn(parts).length > 0 ? { parts } : plain) });
  }
}
