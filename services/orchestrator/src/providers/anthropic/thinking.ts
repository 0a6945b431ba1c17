import { type JsonObject, mergeObjects } from '#json';
import { objectIn } from '../json-fields';
import type { WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';

export const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

/** The assistant's turn lasts for as long as it gets results, whatever the user adds to them. */
function turnBeganWithoutThinking(messages: WireMessage[]): boolean {
  const start = messages.findLastIndex(
    ({ role }, index) => role === 'user' && messages[index - 1]?.role !== 'tool',
  );
  const first = messages[start + 1];
  return first?.role === 'assistant' && first.parts[0]?.type !== 'reasoning';
}

/** Manual thinking cannot begin in mid-turn, as after another model's call. It stays off until the turn ends. */
export function withThinkingPaused(request: WireRequest): WireRequest {
  const { options, messages } = request;
  if (objectIn(options.thinking).type !== 'enabled' || !turnBeganWithoutThinking(messages)) return request;
  return { ...request, options: mergeObjects(options, { thinking: { type: 'disabled' } }) };
}

/**
 * Thinking is bound to the prompt, tools and history before it, all of which change between steps.
 * This asks the API to drop a block that no longer fits, rather than refuse the request.
 */
export function lenientThinking({ messages, options }: WireRequest): JsonObject | undefined {
  const replaysThinking = messages.some(
    (message) => message.role === 'assistant' && message.parts.some((part) => part.type === 'reasoning'),
  );
  if (!replaysThinking) return undefined;
  const thinking = objectIn(options.thinking ?? { type: 'adaptive' });
  if (thinking.type !== 'adaptive' && thinking.type !== 'enabled') return undefined;
  return mergeObjects({ block_binding: { prefix_mismatch_behavior: 'drop_block' } }, thinking);
}
