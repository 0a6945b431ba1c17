import { fileNote } from '../../messages/file-notes';
import type { NewMessage } from '../../messages/history-message';
import type { FilePart, Part, ResultPart } from '../../messages/message';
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
    if (part.type === 'file') return leftOutNote(part);
    return part.type === 'text' ? { ...part, text: cutText(part.text, tokens / message.parts.length) } : part;
  });
}

/** Puts a note in place of the largest file that a client has sent in `kept`. Gives nothing if there is none. */
export function withoutLargestFile(
  history: readonly NewMessage[],
  kept: readonly NewMessage[],
): NewMessage[] | undefined {
  const [largest] = kept
    .flatMap<Part>(({ parts }) => parts)
    .filter((part) => part.type === 'file')
    .sort((a, b) => fileTokens(b.file) - fileTokens(a.file));
  if (!largest) return undefined;
  return history.map((message) =>
    message.parts.some((part) => part === largest)
      ? withParts(message, (part) => (part === largest ? leftOutNote(largest) : part))
      : message,
  );
}

function leftOutNote({ file }: FilePart): Part {
  return { type: 'text', text: fileNote(file, 'leftOut') };
}
