import type { NewMessage } from '../../messages/history-message';
import type { Part } from '../../messages/message';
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
  return withParts(message, (part) =>
    'text' in part ? { ...part, text: cutText(part.text, tokens) } : part,
  );
}

export function shortResult(message: NewMessage): NewMessage {
  const short = withShortResults.get(message) ?? cutResult(message, SHORT_RESULT_TOKENS);
  withShortResults.set(message, short);
  return short;
}

/** Its calls lose their arguments. */
export function cutMessage(message: NewMessage, tokens: number): NewMessage {
  return withParts(message, (part) => {
    if (part.type === 'call') return { ...part, arguments: {} };
    return part.type === 'text' ? { ...part, text: cutText(part.text, tokens / message.parts.length) } : part;
  });
}
