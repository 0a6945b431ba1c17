import { type Json, stringifyJson } from '#json';
import { startOf } from '../../messages/message';

const QUOTED_CHARS = 200;

export function shortened(text: string, length: number): string {
  return text.length > length ? `${startOf(text, length)}…` : text;
}

/** A value as it stands in a sentence. */
export function quoted(value: Json): string {
  return shortened(stringifyJson(value), QUOTED_CHARS);
}

export function times(count: number): string {
  return count === 1 ? 'once' : count === 2 ? 'twice' : `${count} times`;
}

export function inTurn(turn: number | undefined, sentence: string): string {
  return turn === undefined ? sentence : `Turn ${turn}: ${sentence}`;
}
