import { isLongWait } from '#contracts';
import { childTraceparent } from '#telemetry';
import { clientMessage } from '../messages/history-message';
import type { Change } from './change';
import { actOnResults, closeStep, isStepComplete } from './close-step';
import { forgetUserOnceErased } from './deletion';
import { endConversation } from './finish-turn';
import { beginGeneration, stopGenerations } from './generations';
import { continueOpening } from './opening';
import type { ActiveTurn, ConversationState, FollowUp, QueuedTurn } from './state';
import { abandonTurn } from './stop-work';
import { NO_USAGE, turnView } from './turn-view';
import { timeWait } from './turn-waits';
import { setClientVariables } from './variables';
import { idleUntil, isIdle, isTurnWaiting, wakeTimeOf } from './waiting';
import { continueRun } from './workflow/continue-run';

/** Changes the state, such as for a new turn, a model's reply or a call's update. */
export type Command = (change: Change) => void | Promise<void>;

/** Applies a command, and then goes on until the conversation waits for a model, a call or a client. */
export async function advance(change: Change, command: Command): Promise<void> {
  const { state, effects } = change;
  const wasWaiting = isTurnWaiting(state);
  const wasIdle = idleUntil(state) !== undefined;
  const wakeTimeBefore = wakeTimeOf(state);
  const { turn: turnBefore, agent: agentBefore } = state;
  await command(change);
  while (!state.deletion && (await makeProgress(change)));
  forgetUserOnceErased(state);
  state.lastPayloadId = change.payloads.lastId;

  // First, so that a client gets a turn's events before its end, and before the next generation's text.
  if (change.events.length > 0) effects.unshift({ type: 'broadcast_events' });
  const waits = isTurnWaiting(state);
  const until = idleUntil(state);
  if (state.turn && (state.turn !== turnBefore || state.agent !== agentBefore || waits !== wasWaiting))
    change.writeTurn(state.turn.id, {});
  const isPaused = waits || until !== undefined;
  if (state.turn && (state.turn !== turnBefore || isPaused !== (wasWaiting || wasIdle)))
    timeWait(change, state.turn, isPaused);
  const wakeTime = wakeTimeOf(state);
  if (wakeTime && wakeTime !== wakeTimeBefore) effects.push({ type: 'wake_at', time: wakeTime });
  const isHeld = waits || isLongWait(until, change.now);
  if (state.turn && isHeld) effects.push({ type: 'report_waiting_turn', turnId: state.turn.id });
  if (state.parent && (isHeld || wasWaiting || effects.some(({ type }) => type === 'report_finished_turn')))
    effects.push({ type: 'notify_parent', callId: state.parent.callId });
  const { test } = state.context;
  if (test && isIdle(state)) effects.push({ type: 'notify_trial', trialId: test.trial_id });
}

/** Gives false where the conversation can only wait. */
async function makeProgress(change: Change): Promise<boolean> {
  const { state } = change;
  const { turn } = state;
  if (!turn) return startNextTurn(change);
  // A run is never interrupted, which would leave it half done.
  if (turn.run) return continueRun(change, turn, turn.run);
  if (shouldInterrupt(state, turn)) turn.stopping ??= 'interrupted';

  if (turn.generationId) {
    // The turn ends when the generation reports what it had said.
    if (turn.stopping) stopGenerations(change, ({ id }) => id === turn.generationId);
    return false;
  }
  if (turn.stopping) await abandonTurn(change, turn);
  else if (turn.step) {
    if (!isStepComplete(state, turn.step)) return false;
    await closeStep(change, turn, turn.step);
  } else if (turn.opening) await continueOpening(change, turn, turn.opening);
  else turn.generationId = beginGeneration(change, turn, { retry: turn.outage?.next }).id;
  return true;
}

function shouldInterrupt(state: ConversationState, turn: ActiveTurn): boolean {
  // The turn behind a node is that node's only chance of an answer, so a background result waits for it.
  if (isTurnWaiting(state)) return state.queue.length > 0 || (state.followUp !== undefined && !state.parent);
  // Later turns rely on the variables that `on_start` sets.
  return !turn.opening && state.queue.some((queued) => queued.interrupt);
}

/** Between turns: adds the waiting messages to the history, then starts the next turn if there is one. */
async function startNextTurn(change: Change): Promise<boolean> {
  const { state, payloads } = change;
  for (const { message } of state.inbox.splice(0)) change.append(await payloads.take(message));

  const { followUp } = state;
  state.followUp = undefined;
  // A queued turn shows the results to the model too, and so can take the place of a follow-up that only does that.
  const mustFollowUp = followUp?.actions.some(({ type }) => type !== 'model');
  const queued = mustFollowUp ? undefined : state.queue.shift();
  if (queued) await startQueued(change, queued);
  else if (followUp) await startFollowUp(change, followUp);
  return Boolean(queued ?? followUp);
}

async function startQueued(change: Change, queued: QueuedTurn): Promise<void> {
  const { state, payloads } = change;
  const { input, variables, clientMessages, ...rest } = queued;
  if (variables) await setClientVariables(change, await payloads.take(variables));
  if (clientMessages) {
    const start = state.messageCount;
    for (const message of await payloads.take(clientMessages)) change.append(message);
    if (state.completionOrigin) state.completionOrigin.clientMessages = { start, end: state.messageCount };
  }
  if (input) change.append({ ...clientMessage('user', await payloads.take(input)), turnId: queued.id });
  // This turn cannot make calls, so the model gets another once it can.
  for (const { detached } of state.calls) if (detached?.blocksCalls) detached.startsTurn = true;
  const turn = await activate(change, rest);
  if (turn.type === 'hang_up') await endConversation(change, turn, { reason: 'hang_up' });
}

async function startFollowUp(change: Change, { actions, ...followUp }: FollowUp): Promise<void> {
  change.writeTurn(followUp.id, { accepted: { eventsAfter: change.state.lastEventId } });
  const traceparent = childTraceparent(followUp.parentTraceparent);
  const turn = await activate(change, {
    ...followUp,
    type: 'follow_up',
    traceparent,
    createdAt: change.timestamp,
  });
  await actOnResults(change, turn, actions);
}

async function activate(change: Change, queued: QueuedTurn): Promise<ActiveTurn> {
  const turn = {
    steps: 0,
    output: { pieces: [], length: 0 },
    calls: [],
    usage: NO_USAGE,
    lostAttempts: 0,
    ...queued,
  };
  change.state.turn = turn;
  change.emit('turn.started', turn.id, await turnView(change, turn, 'running'));
  return turn;
}
