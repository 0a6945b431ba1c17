import type {
  FunctionTool,
  ResponseInputContent,
  ResponseInputItem,
} from 'openai/resources/responses/responses';
import { type JsonObject, mergeObjects } from '#json';
import { objectIn } from '../json-fields';
import type { Provider } from '../provider';
import { cacheMarkOf } from '../request/cache-marks';
import { wellFormedJson } from '../request/encode-body';
import { withExamplesDescribed } from '../request/examples';
import { bearerHeader, bodyOf, type HttpRequest, urlUnder } from '../request/http-request';
import { hasObjectRoot, namedSchema, schemaToEnforce } from '../request/output-format';
import { NO_REASONING, reasoningWorkarounds, withReasoningFilled } from '../request/reasoning-filler';
import { dataUrlOf, fileNameOf, isImage, type WireBlock } from '../request/wire-files';
import { partsToReplay, type WireMessage } from '../request/wire-message';
import type { WireRequest } from '../request/wire-request';
import { applicable } from '../request/workarounds';
import { isClaude, isOpenAiHost } from '../vendors';
import { ResponsesReader } from './reader';

/** OpenAI's Responses API. */
export const responses: Provider = {
  defaultBaseUrl: 'https://api.openai.com/v1',
  buildRequest,
  createReader: (reply) => new ResponsesReader(reply),
};

const OPENAI_MODEL = /^(gpt-\d|o\d)/;
const BLANK_REASONING = {
  type: 'reasoning',
  summary: [],
  content: [{ type: 'reasoning_text', text: NO_REASONING }],
};

type Item = ResponseInputItem | JsonObject;

function inputContent(block: WireBlock): ResponseInputContent {
  if (block.type === 'text') return { type: 'input_text', text: block.text };
  if (isImage(block)) return { type: 'input_image', image_url: dataUrlOf(block), detail: 'auto' };
  return { type: 'input_file', filename: fileNameOf(block), file_data: dataUrlOf(block) };
}

function itemsOf(message: WireMessage): Item[] {
  if (message.role !== 'assistant') {
    const content = message.blocks?.map(inputContent) ?? message.text;
    if (message.role === 'user') return [{ role: 'user', content }];
    return [{ type: 'function_call_output', call_id: message.callId, output: content }];
  }
  const phase = message.fields?.phase;
  return partsToReplay(message.parts).map((part): Item => {
    if (part.type === 'reasoning') return part.block;
    if (part.type === 'text') {
      // OpenAI's API needs no type here, but llama.cpp refuses an earlier answer without one.
      return { type: 'message', role: 'assistant', content: part.text, ...(phase ? { phase } : {}) };
    }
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

function textConfigOf(request: WireRequest): JsonObject | undefined {
  const { text } = request.options;
  const combinesWithTools = isOpenAiHost(request) || OPENAI_MODEL.test(request.model);
  const schema = schemaToEnforce(request, { combinesWithTools, option: text });
  if (!schema || !hasObjectRoot(schema)) return undefined;
  return mergeObjects(objectIn(text), { format: { type: 'json_schema', ...namedSchema(schema) } });
}

function buildRequest(request: WireRequest): HttpRequest {
  const { model, baseUrl, system, options, toolChoice } = request;
  // Strict is this API's default, and would make every optional parameter required.
  const tools = request.tools.map((tool): FunctionTool => ({
    type: 'function',
    ...withExamplesDescribed(tool),
    strict: false,
  }));
  const text = textConfigOf(request);
  // At the top of a request, a mark stands for one on its newest message.
  const cache_control = isClaude(request) ? cacheMarkOf(request) : undefined;
  return {
    url: urlUnder(baseUrl, '/responses'),
    headers: bearerHeader(request.apiKey),
    body: bodyOf({ store: false, cache_control }, options, {
      model,
      tools: tools.length > 0 ? tools : null,
      instructions: system || null,
      input: inputItems(withReasoningFilled(request, BLANK_REASONING)),
      tool_choice: tools.length > 0 ? toolChoice : null,
      text: text ?? options.text,
    }),
    workarounds: [
      ...reasoningWorkarounds(request),
      ...applicable({ omitCacheMarks: cache_control, omitFormat: text }),
    ],
  };
}
