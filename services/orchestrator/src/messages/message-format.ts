import { storedFormat } from '#database';
import { upgradeAssistantMessage } from '../providers';
import type { HistoryMessage, NewMessage } from './history-message';
import { textParts } from './message';

export type MessageV1 = Parameters<typeof upgradeAssistantMessage>[0] & {
  role: 'system' | 'user' | 'assistant' | 'tool' | 'notice';
  call_id: string;
  is_error?: boolean;
  turn_id?: string;
  output_offset?: number;
  handed_back_as?: string;
  created_at: string;
};

export const MESSAGE_FORMAT = storedFormat<HistoryMessage>([upgradeMessageV1]);

/** In version 1 a message's content was one text. */
export function upgradeMessageV1(old: MessageV1): HistoryMessage {
  return {
    ...contentOf(old),
    turnId: old.turn_id,
    outputOffset: old.output_offset,
    clientCallId: old.handed_back_as,
    // The messages of a queued completion had no time yet, and must not lose the one that they will be given.
    ...(old.created_at && { createdAt: old.created_at }),
  } as HistoryMessage;
}

function contentOf(old: MessageV1): NewMessage {
  const { role, content: text, call_id: callId, is_error: isError } = old;
  if (role === 'assistant') return { role, ...upgradeAssistantMessage(old) };
  if (role === 'system' || role === 'user') return { role, parts: textParts(text) };
  return {
    role: role === 'notice' ? 'late_result' : role,
    parts: [{ type: 'result', callId, text, isError }],
  };
}
