import {
  type Call,
  type CallSynthesized,
  derivedId,
  type EffectiveTool,
  LIMITS,
  type PayloadOf,
} from '#contracts';
import { mayHaveTakenEffect, pendingApprovalsOf, pendingConnectionsOf, type Synthesis } from '#contracts';
import type { HistoryMessage } from '../messages/history-message';
import type { Change } from './change';
import { stopGenerations } from './generations';
import { NOTES } from './model-notes';
import { readOrder } from './order-call';
import { noteResultInTurn, trackUnknown } from './repeats';
import { speakDuring } from './speech';
import type { ConversationState, LateResult, OpenCall, ResultAction, StepResult, StoredOrder } from './state';
import { endingOf, noteToModel, type ResultContent, stepResultOf, takeContent } from './step-result';
import { listCall } from './turn-view';
import { captureVariables } from './variables';
import { waitOf } from './waiting';
import { endNodeCall, setNodeStatus } from './workflow/end-node';

export type CallUpdate = PayloadOf<typeof CallSynthesized>;

/** Applies a change of a call. An update that is repeated or overtaken changes nothing. */
export async function applyCallUpdate(
  change: Change,
  { call, revision, synthesis }: CallUpdate,
): Promise<void> {
  const { state } = change;
  const open = state.calls.find(({ id }) => id === call.id);
  if (!open || revision <= open.revision) return;
  open.revision = revision;
  if (synthesis) state.calls = state.calls.filter((other) => other !== open);
  if (state.deletion) return;
  await (synthesis ? applyResult(change, open, call, synthesis) : applyProgress(change, open, call));
}

/** Marks an update as handled without reading it. */
export function discardCallUpdate({ state }: Change, { call, revision, synthesis }: CallUpdate): void {
  const open = state.calls.find(({ id }) => id === call.id);
  if (!open) return;
  open.revision = Math.max(open.revision, revision);
  open.wait = waitOf(call);
  if (synthesis) state.calls = state.calls.filter((other) => other !== open);
}

/** The executor has confirmed that these calls were never sent, although their updates are still on their way. */
export function unblockCancelledCalls({ state }: Change, ids: string[]): void {
  for (const { id, detached } of state.calls) if (detached && ids.includes(id)) detached.blocksCalls = false;
}

/** The executor has confirmed that these calls wait for a person no longer. */
export function endWaits({ state }: Change, ids: string[]): void {
  for (const open of state.calls) if (ids.includes(open.id)) open.wait = undefined;
}

/** The call has begun or ceased to wait for a person, or now waits for something else. */
async function applyProgress(change: Change, open: OpenCall, call: Call): Promise<void> {
  const { state, payloads } = change;
  const turn = state.turn?.id === open.turnId ? state.turn : undefined;
  if (turn) listCall(change, turn, open.position, call, payloads.store('call', call));
  if (turn?.run) setNodeStatus(turn.run, open, call.status);

  const wait = waitOf(call);
  const isAnnounced = wait?.signature === open.wait?.signature;
  open.wait = wait;
  if (wait) open.idleUntil = undefined;
  if (!wait) {
    if (open.speaksOnApproval) await speakDuring(change, (await readOrder(payloads, open)).order);
    open.speaksOnApproval = undefined;
    return;
  }
  if (open.detached) open.detached.blocksCalls = false;
  // A completion's client cannot wait for a person. The call stays pending, and the model says so.
  const stepCall = turn?.type === 'completion' && turn.step?.find(({ callId }) => callId === open.id);
  if (stepCall) {
    stepCall.result = noteToModel(change, NOTES.runsLater(wait));
    open.detached = { blocksCalls: false, startsTurn: false };
  }
  if (isAnnounced) return;
  for (const each of pendingApprovalsOf(call)) change.emit('call.awaiting_approval', open.turnId, each);
  for (const each of pendingConnectionsOf(call)) change.emit('call.awaiting_connection', open.turnId, each);
}

async function applyResult(change: Change, open: OpenCall, call: Call, synthesis: Synthesis): Promise<void> {
  const { state, payloads } = change;
  const turn = state.turn?.id === open.turnId ? state.turn : undefined;
  // A test's call never waits, so its result is the first news of its approval.
  if (state.context.test && open.speaksOnApproval && call.status !== 'rejected')
    await speakDuring(change, (await readOrder(payloads, open)).order);
  const stored = payloads.inEvent(change.emit('call.finished', open.turnId, call), call);
  if (turn?.run) payloads.forget(open.order, turn.calls[open.position]);
  if (turn) listCall(change, turn, open.position, call, stored);
  if (turn) noteResultInTurn(turn, open, call);
  trackUnknown(state, open.effectSignature, call);
  if (state.completionOrigin?.effects && !mayHaveTakenEffect(call))
    state.completionOrigin.effects = state.completionOrigin.effects.filter(
      ({ call_id }) => call_id !== call.id,
    );

  const order = await payloads.read(open.order);
  const tool = order.tool && (await payloads.read(order.tool));
  const ending = endingOf(call, tool);
  if (!ending) stopGenerations(change, ({ speech }) => speech?.callId === call.id);
  const note = (await captureVariables(change, synthesis)) ? '' : `\n\n${NOTES.variablesTooLarge}`;
  if (turn?.run && open.node)
    return endNodeCall(change, turn, turn.run, {
      ...open.node,
      open,
      call,
      stored,
      synthesis,
      ending,
      resumes: order.fields.resumes,
    });

  const result = stepResultOf(change, { call, synthesis, tool }, note);
  const stepCall = turn?.step?.find(({ callId }) => callId === call.id);
  if (open.detached) await queueLateResult(change, open, { call, order, tool }, result);
  else if (stepCall) stepCall.result = result;
}

async function queueLateResult(
  change: Change,
  { detached, signature, effectSignature }: OpenCall,
  { call, order, tool }: { call: Call; order: StoredOrder; tool: EffectiveTool | undefined },
  result: StepResult,
): Promise<void> {
  const { state, payloads } = change;
  const { action } = result;
  const startsTurn = action.type === 'ending' || (detached?.startsTurn && tool?.speech?.after !== false);
  const isSaid = startsTurn && action.type === 'direct' && !state.ended;
  const note = isSaid ? `\n\n${NOTES.alreadySaid(await payloads.read(action.visibleText))}` : '';
  const { text, files } = await takeContent(payloads, result);
  const content = { text: NOTES.result(order.fields.tool_name, text + note), files };
  const details =
    call.status === 'cancelled' ? {} : { signature, effectSignature, blocksCalls: detached?.blocksCalls };
  addLateResult(change, call.id, content, details);
  if (startsTurn) scheduleFollowUp(state, call.id, order, action);
}

/** The message joins the history when the running turn ends. */
export function addLateResult(
  { state, payloads, timestamp }: Change,
  callId: string,
  content: ResultContent,
  details: Omit<LateResult, 'callId'>,
): void {
  const part = { type: 'result', callId, ...content } as const;
  const message = payloads.store('message', {
    role: 'late_result',
    parts: [part],
    createdAt: timestamp,
  } satisfies HistoryMessage);
  state.inbox.push({ message, lateResult: { callId, ...details } });
}

/** Has a turn start for a result that came between turns. Results that come close together share one. */
export function scheduleFollowUp(
  state: ConversationState,
  callId: string,
  cause: { depth: number; traceparent: string },
  action: ResultAction,
): void {
  if (state.ended || action.type === 'silent' || action.type === 'dry_run') return;
  // A model that answers each result with another background call would never stop.
  if (action.type === 'model' && cause.depth >= LIMITS.followUpsInARow) return;
  state.followUp ??= {
    id: derivedId(callId, 'follow-up'),
    depth: cause.depth + 1,
    parentTraceparent: cause.traceparent,
    actions: [],
  };
  state.followUp.actions.push(action);
}
