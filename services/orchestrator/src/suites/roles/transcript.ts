// A history holds only what a model may see, so neither the judge nor the simulated user learns a hidden value.
import type { JsonObject } from '#json';
import { type HistoryMessage, joinedText } from '../../messages/history-message';
import { callsIn, filesOfParts, textOfParts } from '../../messages/message';
import { shortened } from '../checking/wording';

/** Of each tool's result, so that one large output does not fill a small judge's window. */
const RESULT_CHARS = 4000;

/** The messages as data, in which nothing that was said can pass for an instruction or for another message. */
export function transcriptOf(messages: HistoryMessage[]): JsonObject[] {
  return messages.flatMap((message): JsonObject[] => {
    const text = message.role === 'user' ? joinedText(message.parts) : textOfParts(message.parts);
    const files = filesOfParts(message.parts).map(({ name, media_type }) => name ?? media_type);
    const attached = files.length > 0 ? { files } : undefined;
    if (message.role === 'user') return [{ user: text, ...attached }];
    if (message.role === 'system') return [{ note_to_agent: text }];
    if (message.role !== 'assistant') return [{ tool_result: shortened(text, RESULT_CHARS), ...attached }];
    const calls = callsIn(message.parts).map((call) => ({
      agent_calls: call.name,
      arguments: call.arguments,
    }));
    return [...(text ? [{ agent: text }] : []), ...calls];
  });
}

export function saidToUser(messages: HistoryMessage[]): string {
  return messages
    .flatMap(({ role, parts }) => (role === 'assistant' && textOfParts(parts)) || [])
    .join('\n\n');
}
