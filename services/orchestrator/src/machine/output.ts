import { LIMITS } from '#contracts';
import { type Restricted, visibleToModel } from '#visibility';
import { startOf, textParts } from '../messages/message';
import type { Change } from './change';
import { bytesOf, jsonBytes } from './payloads';
import type { ActiveTurn, TurnOutput } from './state';

const BETWEEN_TEXTS = '\n\n';
const CUT_MARKER = "\n[truncated: the turn's output has reached its limit]";

export function separatorAfter(output: TurnOutput | undefined): string {
  return output?.length ? BETWEEN_TEXTS : '';
}

/** Gives the place in the output where the text starts, and what was added for it. */
export function addToOutput(
  { payloads }: Change,
  { output }: ActiveTurn,
  text: string,
): { offset: number; added: string } {
  if (text === '' || output.isFull) return { offset: output.length, added: '' };
  const separator = separatorAfter(output);
  const fitting = cutToFit(text, LIMITS.turnOutputBytes - bytesOf(...output.pieces));
  if (fitting !== text) output.isFull = true;
  const offset = output.length + separator.length;
  const added = separator + fitting;
  output.pieces.push(payloads.store('text', added));
  output.length += added.length;
  return { offset, added };
}

/** Says what no model has generated. A text that the model is to go on from stays out of its own messages. */
export function say(change: Change, turn: ActiveTurn, text: Restricted<string>, asMessage: boolean): void {
  const visible = visibleToModel(text);
  // A completion's client may itself be a model.
  const said = turn.type === 'completion' ? visible : text.full;
  if (said === '') return;
  const { offset, added } = addToOutput(change, turn, said);
  if (added) change.emitLive('text.delta', turn.id, { text: added });
  if (asMessage)
    change.append({ role: 'assistant', parts: textParts(visible), turnId: turn.id, outputOffset: offset });
}

/** The text where it takes at most `bytes` as JSON, or else a start of it with a marker. */
export function cutToFit(text: string, bytes: number): string {
  // JSON takes at most six bytes for a UTF-16 unit.
  if (text.length * 6 < bytes || (text.length <= bytes && jsonBytes(text) <= bytes)) return text;
  let start = startOf(text, bytes - 2);
  while (start !== '' && jsonBytes(start) > bytes) start = startOf(start, Math.floor(start.length / 2));
  return start + CUT_MARKER;
}

/** Tells clients to forget the text that has been streamed since the output last grew. */
export async function voidDeltas(change: Change, turn: ActiveTurn): Promise<void> {
  change.emit('text.reset', turn.id, {
    output: (await change.payloads.readAll(turn.output.pieces)).join(''),
  });
}
