import type {
  ChatCompletionFunctionTool,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import { callsIn, textOfParts } from '../../messages/message';
import type { Provider } from '../provider';
import { wellFormedJson } from '../request/encode-body';
import { bearerHeader, bodyOf, type HttpRequest, urlUnder } from '../request/http-request';
import type { WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';
import { forGemini, geminiSchema, isGemini } from './gemini';
import { forMistral, isMistral } from './mistral';
import { ChatReader } from './reader';

/** OpenAI's Chat Completions API, which most other servers offer too. */
export const chatCompletions: Provider = {
  buildRequest,
  createReader: (reply) => new ChatReader(reply),
};

/** This API has no reasoning parts. Servers that want reasoning back take it as fields of the message. */
function chatMessage(message: WireMessage): ChatCompletionMessageParam {
  if (message.role === 'user') return { role: 'user', content: message.text };
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: message.text };
  const { parts, fields } = message;
  const content = textOfParts(parts);
  const tool_calls = callsIn(parts).map((call) => ({
    ...call.fields,
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: wellFormedJson(call.arguments) },
  }));
  if (tool_calls.length === 0) return { ...fields, role: 'assistant', content };
  return { ...fields, role: 'assistant', content: content || null, tool_calls };
}

function* chatMessages({ system, messages }: WireRequest): Generator<ChatCompletionMessageParam> {
  if (system) yield { role: 'system', content: system };
  for (const message of messages) yield chatMessage(message);
}

function* chatTools(request: WireRequest): Generator<ChatCompletionFunctionTool> {
  for (const tool of request.tools) {
    const parameters = isGemini(request) ? geminiSchema(tool.parameters) : tool.parameters;
    yield { type: 'function', function: { ...tool, parameters } };
  }
}

function forServer(request: WireRequest): WireRequest {
  if (isGemini(request)) return forGemini(request);
  return isMistral(request) ? forMistral(request) : request;
}

function buildRequest(given: WireRequest): HttpRequest {
  const request = forServer(given);
  const { model, baseUrl, options, toolChoice } = request;
  // llama.cpp makes one call at a time unless asked. Where parallel is the default, some models refuse the field.
  const parallelByDefault = isGemini(request) || /(^|\.)openai\.(azure\.)?com$/.test(baseUrl.hostname);
  const defaults = {
    stream_options: options.stream === false || options.stream === null ? null : { include_usage: true },
    parallel_tool_calls: parallelByDefault ? null : true,
  };
  // Ollama ignores tool_choice, so for `none` no tools are sent.
  const offer =
    toolChoice === 'none'
      ? { tools: null, tool_choice: null, parallel_tool_calls: null }
      : { tools: chatTools(request), tool_choice: toolChoice === 'auto' ? null : toolChoice };
  return {
    url: urlUnder(baseUrl, '/chat/completions'),
    headers: bearerHeader(request.apiKey),
    body: bodyOf(defaults, options, { model, messages: chatMessages(request), ...offer }),
  };
}
