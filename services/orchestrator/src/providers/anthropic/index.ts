import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { type JsonObject, mergeObjects } from '#json';
import { countIn, objectIn } from '../json-fields';
import type { Provider } from '../provider';
import { bodyOf, type HttpRequest, urlUnder } from '../request/http-request';
import { calledNames, partsToReplay, type WireMessage } from '../request/wire-message';
import { forcesCall, type WireRequest, withCallAskedInPrompt } from '../request/wire-request';
import type { OfferedTool } from '../types';
import { MessagesReader } from './reader';

/** Anthropic's Messages API. */
export const anthropic: Provider = {
  defaultBaseUrl: 'https://api.anthropic.com',
  buildRequest,
  createReader: (reply) => new MessagesReader(reply),
};

const API_VERSION = '2023-06-01';
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const ANSWER_TOKENS = 4096;
const CHOICES = { auto: 'auto', none: 'none', required: 'any' };

type Block = ContentBlockParam | JsonObject;

function blocksOf(message: WireMessage): Block[] {
  if (message.role === 'user') return [{ type: 'text', text: message.text }];
  if (message.role === 'tool') {
    const { callId, text, isError } = message;
    return [{ type: 'tool_result', tool_use_id: callId, content: text, is_error: isError || undefined }];
  }
  return partsToReplay(message.parts).map((part): Block => {
    if (part.type === 'reasoning') return part.block;
    if (part.type === 'text') return { type: 'text', text: part.text };
    return { type: 'tool_use', id: part.id, name: part.name, input: part.arguments };
  });
}

/** A step's results, and whatever the user said next, share one message. */
function apiMessages(messages: WireMessage[]): { role: string; content: Block[] }[] {
  const joined: { role: string; content: Block[] }[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const last = joined.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else joined.push({ role, content: blocksOf(message) });
  }
  return joined;
}

/** A history with calls needs tools to be declared, even when none may be called. */
function declaredTools({ tools, messages }: WireRequest): OfferedTool[] {
  if (tools.length > 0) return tools;
  return calledNames(messages).map((name) => ({ name, parameters: { type: 'object' } }));
}

/**
 * Thinking is bound to the prompt, tools and history before it, all of which change between steps.
 * This asks the API to drop a block that no longer fits, rather than refuse the request.
 */
function lenientThinking({ messages, options }: WireRequest): JsonObject | undefined {
  const replaysThinking = messages.some(
    (message) => message.role === 'assistant' && message.parts.some((part) => part.type === 'reasoning'),
  );
  if (!replaysThinking) return undefined;
  const thinking = objectIn(options.thinking ?? { type: 'adaptive' });
  if (thinking.type !== 'adaptive' && thinking.type !== 'enabled') return undefined;
  return mergeObjects({ block_binding: { prefix_mismatch_behavior: 'drop_block' } }, thinking);
}

function buildRequest(given: WireRequest): HttpRequest {
  const { type, budget_tokens } = objectIn(given.options.thinking);
  // Manual thinking rules out a forced call.
  const request = type === 'enabled' && forcesCall(given) ? withCallAskedInPrompt(given) : given;
  const { model, baseUrl, apiKey, system, messages, options, toolChoice } = request;
  const tools = declaredTools(request).map(({ parameters, ...tool }) => ({
    ...tool,
    input_schema: parameters,
  }));
  const thinking = lenientThinking(request);
  return {
    url: urlUnder(baseUrl, /\/v1\/?$/.test(baseUrl.pathname) ? '/messages' : '/v1/messages'),
    headers: {
      ...(apiKey && { 'x-api-key': apiKey }),
      'anthropic-version': API_VERSION,
      ...(thinking && { 'anthropic-beta': BINDING_BETA }),
    },
    body: bodyOf({ max_tokens: ANSWER_TOKENS + (countIn(budget_tokens) ?? 0) }, options, {
      model,
      system: system || null,
      messages: apiMessages(messages),
      tools: tools.length > 0 ? tools : null,
      tool_choice: tools.length > 0 ? { type: CHOICES[toolChoice] } : null,
      ...(thinking && { thinking }),
    }),
  };
}
