import type { Failure } from '#contracts';
import { startOf } from '../messages/message';
import type { Change } from './change';
import { maxStepsOf } from './close-step';
import { completed, failed, finishTurn } from './finish-turn';
import { NOTES } from './model-notes';
import type { ActiveTurn, Correction } from './state';

const MAX_EMPTY_REPLIES = 3;
const QUOTED_CHARS = 2000;

const MODEL_EMPTY: Failure = {
  code: 'model_empty',
  message: `The model gave ${MAX_EMPTY_REPLIES} replies with no text and no call.`,
};

/** The note stays out of the history, which users read. */
function tellModel({ payloads }: Change, turn: ActiveTurn, note: string): Correction {
  turn.correction = {
    emptyReplies: 0,
    rejectedCalls: 0,
    ...turn.correction,
    note: payloads.store('text', note),
  };
  return turn.correction;
}

// Each of these leaves the turn to ask the model again, or ends it.

export async function correctEmptyReply(change: Change, turn: ActiveTurn): Promise<void> {
  if (++tellModel(change, turn, NOTES.emptyReply).emptyReplies < MAX_EMPTY_REPLIES) return;
  const calls = await change.payloads.readAll(turn.calls);
  const hasCalled = calls.some(({ status, attempts }) => status !== 'failed' || attempts.length > 0);
  // Nobody has asked a question that a follow-up must answer.
  const mayBeSilent = !turn.givesData && (turn.output.length > 0 || hasCalled || turn.type === 'follow_up');
  await finishTurn(change, turn, mayBeSilent ? completed('silent') : failed(MODEL_EMPTY));
}

/** For a call that the provider has checked itself, and refused. */
export async function correctRejectedCall(change: Change, turn: ActiveTurn, message: string): Promise<void> {
  const correction = tellModel(change, turn, NOTES.rejectedCall(startOf(message, QUOTED_CHARS)));
  if (turn.steps + ++correction.rejectedCalls < maxStepsOf(turn)) return;
  await finishTurn(
    change,
    turn,
    failed({ code: turn.givesData ? 'invalid_answer' : 'model_error', message }),
  );
}

export async function correctAnswer(
  change: Change,
  turn: ActiveTurn,
  answer: string,
  fault: string,
): Promise<void> {
  tellModel(change, turn, NOTES.unfitAnswer(startOf(answer, QUOTED_CHARS), startOf(fault, QUOTED_CHARS)));
  // Many servers hold a model to a schema only while it has no tools.
  turn.mustAnswer = true;
  if (++turn.steps < maxStepsOf(turn)) return;
  const message = `The model gave no answer that fits the output_schema within max_steps. ${fault}`;
  await finishTurn(change, turn, failed({ code: 'invalid_answer', message }));
}
