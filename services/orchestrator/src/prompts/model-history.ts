import { LIMITS, ToolbusError } from '#contracts';
import type { HistoryMessage, NewMessage } from '../messages/history-message';
import { type ModelMessage, partsOfResult } from '../messages/message';

/** A late result is a user's message, because providers accept a tool's only right after its call. */
export function modelMessages(history: readonly NewMessage[]): ModelMessage[] {
  return history.map((message) =>
    message.role === 'late_result' ? { role: 'user', parts: message.parts.flatMap(partsOfResult) } : message,
  );
}

/** For a history whose oldest messages were left out: drops what remains of the exchange that was cut. */
export function fromFirstExchange(history: HistoryMessage[]): HistoryMessage[] {
  const start = history.findIndex(({ role }) => role === 'user' || role === 'late_result');
  if (start >= 0) return history.filter(({ role }, position) => position >= start || role === 'system');
  const detail = `The user's last message and what followed it take more than ${LIMITS.historyBytes} bytes. Set a smaller outputs.max_chars on the tools.`;
  throw new ToolbusError('too_large', detail);
}
