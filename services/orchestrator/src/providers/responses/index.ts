import type { FunctionTool, ResponseInputItem } from 'openai/resources/responses/responses';
import type { JsonObject } from '#json';
import type { Provider } from '../provider';
import { wellFormedJson } from '../request/encode-body';
import { bearerHeader, bodyOf, type HttpRequest, urlUnder } from '../request/http-request';
import { partsToReplay, type WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';
import { ResponsesReader } from './reader';

/** OpenAI's Responses API. */
export const responses: Provider = {
  defaultBaseUrl: 'https://api.openai.com/v1',
  buildRequest,
  createReader: (reply) => new ResponsesReader(reply),
};

type Item = ResponseInputItem | JsonObject;

function itemsOf(message: WireMessage): Item[] {
  if (message.role === 'user') return [{ role: 'user', content: message.text }];
  if (message.role === 'tool') {
    return [{ type: 'function_call_output', call_id: message.callId, output: message.text }];
  }
  const phase = message.fields?.phase;
  return partsToReplay(message.parts).map((part): Item => {
    if (part.type === 'reasoning') return part.block;
    if (part.type === 'text') return { role: 'assistant', content: part.text, ...(phase ? { phase } : {}) };
    return {
      type: 'function_call',
      call_id: part.id,
      name: part.name,
      arguments: wellFormedJson(part.arguments),
    };
  });
}

function* inputItems(messages: WireMessage[]): Generator<Item> {
  for (const message of messages) yield* itemsOf(message);
}

function buildRequest(request: WireRequest): HttpRequest {
  const { model, baseUrl, system, messages, options, toolChoice } = request;
  // Strict is this API's default, and would make every optional parameter required.
  const tools = request.tools.map((tool): FunctionTool => ({ type: 'function', ...tool, strict: false }));
  return {
    url: urlUnder(baseUrl, '/responses'),
    headers: bearerHeader(request.apiKey),
    body: bodyOf({ store: false }, options, {
      model,
      instructions: system || null,
      input: inputItems(messages),
      tools: tools.length > 0 ? tools : null,
      tool_choice: tools.length > 0 ? toolChoice : null,
    }),
  };
}
