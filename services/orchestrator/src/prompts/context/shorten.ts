import { fileNote } from '../../messages/file-notes';
import type { NewMessage } from '../../messages/history-message';
import type { Part, ResultPart } from '../../messages/message';
import { fileTokens } from './file-tokens';
import { sum } from './sizes';
import { startWithin, textTokens } from './text-tokens';

const MARKER = '\n[The rest was left out, for lack of room.]';
const MARKER_TOKENS = textTokens(MARKER);
/** Enough for the first lines of a result, which say how its call ended. */
export const SHORT_RESULT_TOKENS = 64;

const withShortResults = new WeakMap<NewMessage, NewMessage>();

function cutText(text: string, tokens: number): string {
  if (startWithin(text, tokens).length === text.length) return text;
  return startWithin(text, tokens - MARKER_TOKENS) + MARKER;
}

function withParts(message: NewMessage, change: (part: Part) => Part): NewMessage {
  return { ...message, parts: message.parts.map(change) } as NewMessage;
}

export function isResult({ role }: NewMessage): boolean {
  return role === 'tool' || role === 'late_result';
}

export function cutResult(message: NewMessage, tokens: number): NewMessage {
  if (!isResult(message)) return message;
  return withParts(message, (part) => (part.type === 'result' ? cutResultPart(part, tokens) : part));
}

/** Its files stay only while they leave room for the first lines of its text. */
function cutResultPart(part: ResultPart, tokens: number): ResultPart {
  const { text, files = [] } = part;
  const textRoom = tokens - sum(files, fileTokens);
  if (files.length === 0 || textRoom >= Math.min(SHORT_RESULT_TOKENS, textTokens(text)))
    return { ...part, text: cutText(text, textRoom) };
  return { ...part, text: startWithin(text, tokens - MARKER_TOKENS) + MARKER, files: undefined };
}

export function shortResult(message: NewMessage): NewMessage {
  const short = withShortResults.get(message) ?? cutResult(message, SHORT_RESULT_TOKENS);
  withShortResults.set(message, short);
  return short;
}

/** Its calls lose their arguments, and its files their content. */
export function cutMessage(message: NewMessage, tokens: number): NewMessage {
  return withParts(message, (part) => {
    if (part.type === 'call') return { ...part, arguments: {} };
    if (part.type === 'file') return { type: 'text', text: fileNote(part.file, 'leftOut') };
    return part.type === 'text' ? { ...part, text: cutText(part.text, tokens / message.parts.length) } : part;
  });
}
