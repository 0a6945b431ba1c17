import type { JsonObject } from '#json';
import type { WireMessage } from './wire-message';
import type { WireRequest } from './wire-request';
import { applicable, type Workaround } from './workarounds';

/** Stands for the reasoning of a greeting, or of another model's message. Some servers refuse an empty text. */
export const NO_REASONING = ' ';

/** With tools, DeepSeek refuses a history in which an assistant's message lacks its reasoning. */
export function fillsReasoning({ vendor, model, workarounds }: WireRequest): boolean {
  if (workarounds.includes('omitReasoningFiller')) return false;
  // Other hosts of its models have rules of their own.
  const isDeepSeek = vendor ? vendor === 'deepseek' : /deepseek/i.test(model);
  return isDeepSeek || workarounds.includes('fillReasoning');
}

export function reasoningWorkarounds(request: WireRequest): Workaround[] {
  const { messages, workarounds } = request;
  const wasTried = workarounds.includes('fillReasoning') || workarounds.includes('omitReasoningFiller');
  if (wasTried || !messages.some(({ role }) => role === 'assistant')) return [];
  return applicable({
    fillReasoning: !fillsReasoning(request),
    omitReasoningFiller: fillsReasoning(request),
  });
}

/** The history for an API that takes reasoning as blocks. `filler` leads each message that needs one. */
export function withReasoningFilled(request: WireRequest, filler: JsonObject): WireMessage[] {
  if (!fillsReasoning(request)) return request.messages;
  return request.messages.map((message) => {
    if (message.role !== 'assistant' || message.parts[0]?.type === 'reasoning') return message;
    return { ...message, parts: [{ type: 'reasoning', block: filler }, ...message.parts] };
  });
}
