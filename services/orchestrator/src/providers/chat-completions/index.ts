import type {
  ChatCompletionFunctionTool,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { Json, JsonObject } from '#json';
import { callsIn, textOfParts } from '../../messages/message';
import type { Provider } from '../provider';
import { cacheMarkOf, markedMessages } from '../request/cache-marks';
import { wellFormedJson } from '../request/encode-body';
import { withExamplesDescribed } from '../request/examples';
import { bearerHeader, bodyOf, type HttpRequest, urlUnder } from '../request/http-request';
import { hasObjectRoot, namedSchema, schemaToEnforce } from '../request/output-format';
import { fillsReasoning, NO_REASONING, reasoningWorkarounds } from '../request/reasoning-filler';
import type { WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';
import { applicable } from '../request/workarounds';
import { isClaude, isOpenAiHost, type Vendor } from '../vendors';
import { contentPart, withFilesAfterResults } from './files';
import { forGemini, geminiSchema, isGemini, needsSignatures } from './gemini';
import { forMistral, isMistral } from './mistral';
import { ChatReader } from './reader';

/** OpenAI's Chat Completions API, which most other servers offer too. */
export const chatCompletions: Provider = {
  buildRequest,
  createReader: (reply) => new ChatReader(reply),
};

const HEED_CHOICE_NONE = new Set<Vendor | undefined>(['deepseek', 'mistral_ai', 'x_ai']);

/** This API has no reasoning parts. Servers that want reasoning back take it as fields of the message. */
function chatMessage(message: WireMessage): ChatCompletionMessageParam {
  if (message.role === 'user')
    return { role: 'user', content: message.blocks?.map(contentPart) ?? message.text };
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

function withCacheMark(message: ChatCompletionMessageParam, mark: Json | undefined): object {
  if (!mark) return message;
  const parts: object[] = Array.isArray(message.content)
    ? message.content
    : [{ type: 'text', text: message.content }];
  return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: mark }) };
}

function withReasoning(message: WireMessage): WireMessage {
  if (message.role !== 'assistant' || message.fields?.reasoning_content) return message;
  return { ...message, fields: { ...message.fields, reasoning_content: NO_REASONING } };
}

function* chatMessages(request: WireRequest, mark: Json | undefined): Generator<object> {
  const { system, messages } = request;
  const marked = markedMessages(request);
  const needsReasoning = fillsReasoning(request);
  if (system) yield withCacheMark({ role: 'system', content: system }, mark);
  for (const [index, message] of messages.entries()) {
    const chat = chatMessage(needsReasoning ? withReasoning(message) : message);
    // Claude refuses a mark on an empty text.
    yield withCacheMark(chat, marked.includes(index) && chat.content ? mark : undefined);
  }
}

function* chatTools(request: WireRequest): Generator<ChatCompletionFunctionTool> {
  for (const tool of request.tools) {
    const parameters = isGemini(request) ? geminiSchema(tool.parameters) : tool.parameters;
    yield { type: 'function', function: { ...withExamplesDescribed(tool), parameters } };
  }
}

function forServer(request: WireRequest): WireRequest {
  if (needsSignatures(request)) return forGemini(request);
  return isMistral(request) ? forMistral(request) : request;
}

function responseFormatOf(request: WireRequest): JsonObject | undefined {
  const combinesWithTools = isOpenAiHost(request);
  const schema = schemaToEnforce(request, { combinesWithTools, option: request.options.response_format });
  if (!schema) return undefined;
  // DeepSeek takes no schema.
  if (request.vendor === 'deepseek') return hasObjectRoot(schema) ? { type: 'json_object' } : undefined;
  if (isOpenAiHost(request) && !hasObjectRoot(schema)) return undefined;
  return { type: 'json_schema', json_schema: namedSchema(isGemini(request) ? geminiSchema(schema) : schema) };
}

/**
 * Tools are part of the cached prefix, so they stay when none may be called. That is safe only with some servers:
 * Ollama ignores `tool_choice`, and Groq fails the request if the model calls all the same.
 */
function sendsTools(request: WireRequest, hasFormat: boolean): boolean {
  if (request.toolChoice !== 'none') return true;
  if (request.tools.length === 0) return false;
  if (isOpenAiHost(request) || isClaude(request)) return true;
  return !hasFormat && (isGemini(request) || HEED_CHOICE_NONE.has(request.vendor));
}

function buildRequest(given: WireRequest): HttpRequest {
  const request = forServer(withFilesAfterResults(given));
  const { model, baseUrl, vendor, options, toolChoice, workarounds } = request;
  const format = responseFormatOf(request);
  const hasTools = sendsTools(request, Boolean(format ?? options.response_format));
  const mark = isClaude(request) ? cacheMarkOf(request) : undefined;
  // Mistral refuses the field, and reports usage without being asked.
  const asksForUsage =
    options.stream !== false &&
    options.stream !== null &&
    vendor !== 'mistral_ai' &&
    !workarounds.includes('omitStreamOptions');
  // llama.cpp makes one call at a time unless asked. Where parallel is the default, some models refuse the field.
  const parallelByDefault = isGemini(request) || isOpenAiHost(request);
  const { parallel_tool_calls = parallelByDefault ? null : true } = options;
  return {
    url: urlUnder(baseUrl, '/chat/completions'),
    headers: bearerHeader(request.apiKey),
    body: bodyOf({ stream_options: asksForUsage ? { include_usage: true } : null }, options, {
      model,
      tools: hasTools ? chatTools(request) : null,
      messages: chatMessages(request, mark),
      tool_choice: hasTools && toolChoice !== 'auto' ? toolChoice : null,
      parallel_tool_calls: hasTools ? parallel_tool_calls : null,
      response_format: format ?? options.response_format,
    }),
    workarounds: [
      ...applicable({ omitStreamOptions: asksForUsage, omitCacheMarks: mark, omitFormat: format }),
      ...reasoningWorkarounds(request),
    ],
  };
}
