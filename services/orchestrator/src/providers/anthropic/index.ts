import type {
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  TextBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import type { Model } from '#contracts';
import { type Json, type JsonObject, mergeObjects } from '#json';
import { countIn, objectIn } from '../json-fields';
import type { Provider } from '../provider';
import { cacheMarkOf, markedMessages } from '../request/cache-marks';
import { withExamplesDescribed } from '../request/examples';
import { bodyOf, type HttpRequest, urlUnder } from '../request/http-request';
import { schemaToEnforce } from '../request/output-format';
import {
  fillsReasoning,
  NO_REASONING,
  reasoningWorkarounds,
  withReasoningFilled,
} from '../request/reasoning-filler';
import { blocksOfContent, isImage, type WireBlock } from '../request/wire-files';
import { calledNames, partsToReplay, type WireMessage } from '../request/wire-message';
import { forcesCall, type WireRequest, withCallAskedInPrompt } from '../request/wire-request';
import { applicable } from '../request/workarounds';
import type { OfferedTool } from '../types';
import { isClaude } from '../vendors';
import { claudeOutputSchema } from './output-schema';
import { MessagesReader } from './reader';
import { BINDING_BETA, lenientThinking, withThinkingPaused } from './thinking';

/** Anthropic's Messages API. */
export const anthropic: Provider = {
  defaultBaseUrl: 'https://api.anthropic.com',
  buildRequest,
  createReader: (reply) => new MessagesReader(reply),
};

const API_VERSION = '2023-06-01';
const ANSWER_TOKENS = 4096;
const CHOICES = { auto: 'auto', none: 'none', required: 'any' };
const BLANK_THINKING = { type: 'thinking', thinking: NO_REASONING, signature: '' };

type Block = ContentBlockParam | JsonObject;

function contentBlock(block: WireBlock): TextBlockParam | ImageBlockParam | DocumentBlockParam {
  if (block.type === 'text') return block;
  const source = { type: 'base64', media_type: block.mediaType, data: block.base64 };
  return { type: isImage(block) ? 'image' : 'document', source } as ImageBlockParam | DocumentBlockParam;
}

function blocksOf(message: WireMessage): Block[] {
  if (message.role === 'user') return blocksOfContent(message).map(contentBlock);
  if (message.role === 'tool') {
    const { callId, text, blocks, isError } = message;
    const content = blocks?.map(contentBlock) ?? text;
    return [{ type: 'tool_result', tool_use_id: callId, content, is_error: isError || undefined }];
  }
  return partsToReplay(message.parts).map((part): Block => {
    if (part.type === 'reasoning') return part.block;
    if (part.type === 'text') return { type: 'text', text: part.text };
    return { type: 'tool_use', id: part.id, name: part.name, input: part.arguments };
  });
}

function withLastMarked(items: object[], mark: Json | undefined): object[] {
  return mark && items.length > 0 ? items.with(-1, { ...items.at(-1), cache_control: mark }) : items;
}

/** A step's results, and whatever the user said next, share one message. */
function apiMessages(request: WireRequest, mark: Json | undefined): { role: string; content: object[] }[] {
  const marked = markedMessages(request);
  const joined: { role: string; content: object[] }[] = [];
  for (const [index, message] of withReasoningFilled(request, BLANK_THINKING).entries()) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = withLastMarked(blocksOf(message), marked.includes(index) ? mark : undefined);
    const last = joined.at(-1);
    if (last?.role === role) last.content.push(...content);
    else joined.push({ role, content });
  }
  return joined;
}

/** A history with calls needs tools to be declared, even when none may be called. */
function declaredTools({ tools, messages }: WireRequest): OfferedTool[] {
  if (tools.length > 0) return tools;
  return calledNames(messages).map((name) => ({ name, parameters: { type: 'object' } }));
}

function apiTool(tool: OfferedTool, { workarounds }: WireRequest): object {
  const shown: OfferedTool = workarounds.includes('describeExamples') ? withExamplesDescribed(tool) : tool;
  const { name, description, parameters, examples = [] } = shown;
  const input_examples = examples.length > 0 ? examples.map((example) => example.arguments) : undefined;
  return { name, description, input_schema: parameters, input_examples };
}

function outputConfigOf(request: WireRequest): JsonObject | undefined {
  const { output_config, thinking } = request.options;
  // With thinking turned off and a format, Claude may skip a call that it needs.
  const combinesWithTools = isClaude(request) && objectIn(thinking).type !== 'disabled';
  const given = schemaToEnforce(request, { combinesWithTools, option: output_config });
  const schema = given && claudeOutputSchema(given);
  return schema && mergeObjects(objectIn(output_config), { format: { type: 'json_schema', schema } });
}

function withThinkingRules(given: WireRequest): WireRequest {
  const request = fillsReasoning(given) ? given : withThinkingPaused(given);
  // Manual thinking rules out a forced call.
  const isManual = objectIn(request.options.thinking).type === 'enabled';
  return isManual && forcesCall(request) ? withCallAskedInPrompt(request) : request;
}

function maxTokensFor({ thinking }: JsonObject): number {
  return ANSWER_TOKENS + (countIn(objectIn(thinking).budget_tokens) ?? 0);
}

/** What is sent where `options` set no limit. Only this API demands one. */
export function requiredMaxTokens({ provider, options = {} }: Model): number | undefined {
  return provider === 'anthropic' ? maxTokensFor(options) : undefined;
}

function buildRequest(given: WireRequest): HttpRequest {
  const request = withThinkingRules(given);
  const { model, baseUrl, apiKey, system, options, toolChoice } = request;
  const tools = declaredTools(request).map((tool) => apiTool(tool, request));
  const mark = cacheMarkOf(request);
  const thinking = lenientThinking(request);
  const output_config = outputConfigOf(request);
  return {
    url: urlUnder(baseUrl, /\/v1\/?$/.test(baseUrl.pathname) ? '/messages' : '/v1/messages'),
    headers: {
      ...(apiKey && { 'x-api-key': apiKey }),
      'anthropic-version': API_VERSION,
      ...(thinking && { 'anthropic-beta': BINDING_BETA }),
    },
    body: bodyOf({}, options, {
      model,
      tools: tools.length > 0 ? withLastMarked(tools, mark) : null,
      system: system && mark ? withLastMarked([{ type: 'text', text: system }], mark) : system || null,
      messages: apiMessages(request, mark),
      tool_choice: tools.length > 0 ? { type: CHOICES[toolChoice] } : null,
      max_tokens: options.max_tokens === undefined ? maxTokensFor(options) : options.max_tokens,
      thinking: thinking ?? options.thinking,
      output_config: output_config ?? options.output_config,
    }),
    workarounds: [
      ...applicable({
        describeExamples: request.tools.some((tool) => tool.examples?.length),
        omitCacheMarks: mark,
        omitFormat: output_config,
      }),
      ...reasoningWorkarounds(request),
    ],
  };
}
