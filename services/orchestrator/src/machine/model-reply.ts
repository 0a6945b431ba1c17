import { LIMITS } from '#contracts';
import type { JsonObject } from '#json';
import { callsIn, textOfParts } from '../messages/message';
import { stateIn } from '../prompts/offers';
import type { ModelReply } from '../providers';
import { readAnswerData } from './answer-data';
import type { Change } from './change';
import { correctAnswer, correctEmptyReply } from './corrections';
import { completed, failed, finishTurn } from './finish-turn';
import { enterState, openStep, repairerFor, type ReplyContext } from './open-step';
import { addToOutput, say, voidDeltas } from './output';
import { readReplyParts } from './requested-calls';
import type { ActiveTurn } from './state';
import { markVariables } from './variables';

export interface ReplyOutcome extends ReplyContext {
  type: 'reply';
  reply: ModelReply;
  /** Where it is set, none of the reply's text has been streamed. */
  outputSchema?: JsonObject;
}

/** Starts the reply's calls, ends the turn with its answer, or leaves the turn to ask again. */
export async function applyReply(change: Change, turn: ActiveTurn, outcome: ReplyOutcome): Promise<void> {
  const { reply, setup, outputSchema } = outcome;
  const text = textOfParts(reply.parts);
  const isStreamed = text !== '' && !outputSchema;
  const callCount = callsIn(reply.parts).length;
  if (callCount > LIMITS.callsPerStep) {
    const message = `The model asked for ${callCount} calls at once, and the limit is ${LIMITS.callsPerStep}.`;
    if (isStreamed) await voidDeltas(change, turn);
    return finishTurn(change, turn, failed({ code: 'too_many_calls', message }));
  }
  const { state } = change;
  const stateName = stateIn(setup, state.state)?.name ?? null;
  if (stateName !== state.state) enterState(change, turn, stateName);
  state.generated++;
  await markVariables(change, setup.marks);

  if (callCount === 0 && text.trim() === '' && !reply.endedBy && !reply.reachedStop) {
    if (isStreamed) await voidDeltas(change, turn);
    return correctEmptyReply(change, turn);
  }
  if (callCount === 0 && outputSchema && reply.endedBy !== 'refusal')
    return answerWithData(change, turn, reply, outputSchema);
  await applyStep(change, turn, outcome);
}

async function answerWithData(
  change: Change,
  turn: ActiveTurn,
  reply: ModelReply,
  schema: JsonObject,
): Promise<void> {
  const answer = await readAnswerData(reply, schema);
  if ('fault' in answer) return correctAnswer(change, turn, textOfParts(reply.parts), answer.fault);
  say(change, turn, { full: answer.text }, true);
  await finishTurn(change, turn, { ...completed('answer'), data: answer.data });
}

async function applyStep(change: Change, turn: ActiveTurn, outcome: ReplyOutcome): Promise<void> {
  const { reply, setup, model, outputSchema } = outcome;
  const repair = model.repair ? await repairerFor(change, turn, setup) : undefined;
  const { parts, calls } = await readReplyParts(reply, turn, change.state.id, repair);
  const text = textOfParts(parts);
  turn.steps++;
  turn.mustAnswer = turn.correction = undefined;
  // Words beside a call would keep the output from being JSON.
  const { offset: outputOffset, added } = addToOutput(
    change,
    turn,
    outputSchema && calls.length > 0 ? '' : text,
  );
  if (outputSchema && added) change.emitLive('text.delta', turn.id, { text: added });
  if (text || calls.length > 0)
    change.append({
      role: 'assistant',
      parts,
      providerData: reply.providerData,
      turnId: turn.id,
      outputOffset,
    });
  if (calls.length > 0) await openStep(change, turn, calls, outcome);
  else await finishTurn(change, turn, completed(reply.endedBy ?? 'answer'));
}
