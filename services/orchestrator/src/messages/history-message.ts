import type { Message, MessagePart } from '#contracts';
import {
  callsIn,
  type FilePart,
  filesOfParts,
  type ModelMessage,
  type Part,
  type ResultPart,
} from './message';
import { textOfParts, type TextPart, textParts } from './message';

/** What a client's message holds. */
export type ContentPart = TextPart | FilePart;

/** The result of a call that no step waited for, such as one in the background. */
interface LateResult {
  role: 'late_result';
  parts: ResultPart[];
}

export type NewMessage = (ModelMessage | LateResult) & {
  turnId?: string;
  /** Where an assistant's text starts in its turn's `output`. */
  outputOffset?: number;
  /** Set on the stand-in result of a call that an OpenAI-compatible client runs: the id that the client knows. */
  clientCallId?: string;
};

export type HistoryMessage = NewMessage & { createdAt: string };

/** Only a user's can hold files. */
export function clientMessage(
  role: 'system' | 'user' | 'assistant',
  content: string | ContentPart[],
): NewMessage {
  const parts = typeof content === 'string' ? textParts(content) : content;
  return role === 'user' ? { role, parts } : { role, parts: textParts(joinedText(parts)) };
}

/** The texts of a client's message, as paragraphs. */
export function joinedText(parts: readonly ContentPart[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
}

/** An answer that was interrupted before the user heard any of it. */
export function isUnheard({ role, parts }: NewMessage): boolean {
  return role === 'assistant' && parts.every(({ type }) => type === 'reasoning');
}

/** The user's message that is being answered, if any. After a hand-off, the agent before was working on it. */
export function unansweredParts(history: readonly NewMessage[]): ContentPart[] {
  const last = history.findLast(({ role }) => role === 'user' || role === 'assistant');
  const hasCalls = last?.role === 'assistant' && callsIn(last.parts).length > 0;
  const message = hasCalls ? history.findLast(({ role }) => role === 'user') : last;
  return message?.role === 'user' ? message.parts : [];
}

/** A message as the API shows it. */
export function messageView(message: HistoryMessage): Message {
  const calls = message.role === 'assistant' ? callsIn(message.parts) : [];
  const isResult = message.role === 'tool' || message.role === 'late_result';
  return {
    role: isResult ? 'tool' : message.role,
    content: message.role === 'user' ? joinedText(message.parts) : textOfParts(message.parts),
    parts: filesOfParts(message.parts).length > 0 ? message.parts.flatMap(partViews) : undefined,
    tool_calls:
      calls.length > 0
        ? calls.map(({ id, name, arguments: values }) => ({ id, name, arguments: values }))
        : undefined,
    tool_call_id: isResult ? message.parts[0]?.callId : undefined,
    turn_id: message.turnId,
    created_at: message.createdAt,
  };
}

function partViews(part: Part): MessagePart[] {
  const files = filesOfParts([part]).map(({ id, ...file }) => ({
    type: 'file' as const,
    file_id: id,
    ...file,
  }));
  return [...textParts(textOfParts([part])), ...files];
}
