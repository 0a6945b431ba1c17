import type { Message } from '#contracts';
import { callsIn, type ModelMessage, type ResultPart, textOfParts } from './message';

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

/** An answer that was interrupted before the user heard any of it. */
export function isUnheard({ role, parts }: NewMessage): boolean {
  return role === 'assistant' && parts.every(({ type }) => type === 'reasoning');
}

/** A message as the API shows it. */
export function messageView(message: HistoryMessage): Message {
  const calls = message.role === 'assistant' ? callsIn(message.parts) : [];
  const isResult = message.role === 'tool' || message.role === 'late_result';
  return {
    role: isResult ? 'tool' : message.role,
    content: textOfParts(message.parts),
    tool_calls:
      calls.length > 0
        ? calls.map(({ id, name, arguments: values }) => ({ id, name, arguments: values }))
        : undefined,
    tool_call_id: isResult ? message.parts[0]?.callId : undefined,
    turn_id: message.turnId,
    created_at: message.createdAt,
  };
}
