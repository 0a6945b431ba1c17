import { stringifyJson } from '#json';
import { readDraft } from '../drafts/read-draft';
import { textParts } from '../messages/message';
import type { Change } from './change';
import { completed, failed, finishTurn } from './finish-turn';
import { addToOutput } from './output';
import type { ActiveTurn } from './state';

const REPAIRS = 2;

/** Ends the turn with the drafted tool as its output, or leaves it to ask the model again. */
export async function applyDraft(change: Change, turn: ActiveTurn, reply: string): Promise<void> {
  const draft = await readDraft(reply);
  if ('tool' in draft) {
    addToOutput(change, turn, stringifyJson(draft.tool));
    return finishTurn(change, turn, completed('answer'));
  }
  if (turn.steps++ === REPAIRS) {
    const message = `The model's draft was still invalid after ${REPAIRS} repairs. ${draft.fault}`;
    return finishTurn(change, turn, failed({ code: 'invalid_draft', message }));
  }
  if (reply.trim()) change.append({ role: 'assistant', parts: textParts(reply), turnId: turn.id });
  const request = `${draft.fault}\nCorrect this, and answer with the whole JSON object again.`;
  change.append({ role: 'user', parts: textParts(request), turnId: turn.id });
}
