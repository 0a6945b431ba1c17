import { LIMITS, ToolbusError } from '#contracts';
import { type HistoryMessage, isUnheard } from '../messages/history-message';
import { type ModelMessage, textOfParts, textParts } from '../messages/message';
import { messageTokens } from './token-estimate';

/** A late result is a user's message, because providers accept a tool's only right after its call. */
export function modelMessages(history: readonly HistoryMessage[]): ModelMessage[] {
  return history
    .filter((message) => !isUnheard(message))
    .map((message) =>
      message.role === 'late_result'
        ? { role: 'user', parts: textParts(textOfParts(message.parts)) }
        : message,
    );
}

/** For a history whose oldest messages were left out: drops what remains of the exchange that was cut. */
export function fromFirstExchange(history: HistoryMessage[]): HistoryMessage[] {
  const start = history.findIndex(({ role }) => role === 'user' || role === 'late_result');
  if (start >= 0) return history.filter(({ role }, position) => position >= start || role === 'system');
  const detail = `The user's last message and what followed it take more than ${LIMITS.historyBytes} bytes. Set a smaller outputs.max_chars on the tools.`;
  throw new ToolbusError('too_large', detail);
}

/**
 * Leaves out the oldest whole exchanges. System messages and the newest exchange always stay. A user's message
 * that got no answer is an exchange of its own, or else one that is too long would make every later turn fail.
 */
export function trimToFit(history: readonly HistoryMessage[], tokens: number): HistoryMessage[] {
  let excess = history.reduce((sum, message) => sum + messageTokens(message), -tokens);
  let start = 0;
  let exchangeTokens = 0;
  let lastRole: HistoryMessage['role'] | undefined;
  for (const [position, message] of history.entries()) {
    if (excess <= 0) break;
    if (message.role === 'system') continue;
    // A late result stays with the message after it, as the model may not have read it yet.
    if ((message.role === 'user' || message.role === 'late_result') && lastRole !== 'late_result') {
      start = position;
      excess -= exchangeTokens;
      exchangeTokens = 0;
    }
    exchangeTokens += messageTokens(message);
    lastRole = message.role;
  }
  return history.filter((message, position) => position >= start || message.role === 'system');
}
