import { textParts } from '../../messages/message';
import type { WireMessage } from '../request/wire-message';
import { digestOf } from '../request/wire-names';
import type { WireRequest } from '../request/wire-request';

/** Mistral's rules are in its models' chat templates too, so they apply on any server. */
export function isMistral({ model, baseUrl }: WireRequest): boolean {
  return /(mi[sx]|minis|magis|codes|devs|pix)tral/i.test(`${baseUrl.hostname} ${model}`);
}

/** Call ids have nine letters or digits, and the user never speaks straight after a tool. */
export function forMistral(request: WireRequest): WireRequest {
  const messages = request.messages.flatMap((message, index): WireMessage[] => {
    if (message.role === 'tool') return [{ ...message, callId: digestOf(message.callId, 9) }];
    if (message.role === 'assistant') {
      const parts = message.parts.map((part) =>
        part.type === 'call' ? { ...part, id: digestOf(part.id, 9) } : part,
      );
      return [{ ...message, parts }];
    }
    const followsTool = request.messages[index - 1]?.role === 'tool';
    return followsTool ? [{ role: 'assistant', parts: textParts('[No text]') }, message] : [message];
  });
  return { ...request, messages };
}
