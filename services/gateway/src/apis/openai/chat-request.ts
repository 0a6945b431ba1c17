import { type Static, Type } from '@sinclair/typebox';
import {
  AnyObject,
  type ChatInput,
  Closed,
  invalidField,
  LIMITS,
  Name,
  notFound,
  Nullable,
  ToolbusError,
  ToolChoice,
} from '#contracts';
import {
  entriesOf,
  isJsonObject,
  type Json,
  jsonEquals,
  type JsonObject,
  objectOf,
  runInSlices,
  stringifyJson,
} from '#json';
import { checkFieldCount, contractChecker, refusalOf } from '#schema';
import { OpenAiMessage, readMessages } from './chat-messages';

const FunctionTool = Type.Object({
  type: Type.Literal('function'),
  function: Type.Object({
    name: Name,
    description: Type.Optional(Nullable(Type.String())),
    parameters: Type.Optional(Nullable(AnyObject)),
  }),
});

const ChatBody = Closed({
  model: Type.String({ maxLength: 256 }),
  messages: Type.Array(OpenAiMessage, { minItems: 1, maxItems: LIMITS.chatMessages }),
  tools: Type.Optional(Type.Array(FunctionTool, { maxItems: LIMITS.toolsPerStep })),
  tool_choice: Type.Optional(ToolChoice),
  parallel_tool_calls: Type.Optional(Type.Boolean()),
  metadata: Type.Optional(AnyObject),
  stream: Type.Optional(Type.Boolean()),
  stream_options: Type.Optional(Type.Object({ include_usage: Type.Optional(Nullable(Type.Boolean())) })),
});

const AGENT_NAME = new RegExp(Name.pattern as string);

/** What is needed to write the completion. */
export interface ChatOptions {
  model: string;
  includesUsage: boolean;
}

interface ChatRequest {
  input: ChatInput;
  options: ChatOptions;
  /** The parameters that were given and have no effect. */
  ignored: string[];
}

export async function readChatRequest(given: Json = null): Promise<ChatRequest> {
  if (!isJsonObject(given)) throw new ToolbusError('invalid_request', 'The body must be a JSON object.');
  checkFieldCount(given);
  const { honoured, ignored } = filterParameters(given);
  const errors = contractChecker(ChatBody)(honoured);
  if (errors.length > 0) throw refusalOf(errors);

  const {
    model,
    messages,
    tools = [],
    metadata,
    stream_options,
    ...alike
  } = honoured as unknown as Static<typeof ChatBody>;
  if (!AGENT_NAME.test(model)) throw notFound('agent', model);
  const input = {
    ...alike,
    agent: model,
    messages: await runInSlices(readMessages(messages)),
    tools: tools.map(({ function: { name, description, parameters } }) => ({
      name,
      ...(description && { description }),
      ...(parameters && { parameters }),
    })),
    ...(metadata && { variables: metadata }),
  };
  return { input, options: { model, includesUsage: stream_options?.include_usage === true }, ignored };
}

/** They tune or label a generation, and an agent's model has its own `options` for that. */
const IGNORED = new Set([
  'frequency_penalty',
  'logit_bias',
  'max_completion_tokens',
  'max_tokens',
  'prediction',
  'presence_penalty',
  'prompt_cache_key',
  'prompt_cache_retention',
  'reasoning_effort',
  'safety_identifier',
  'seed',
  'service_tier',
  'store',
  'temperature',
  'top_p',
  'user',
  'verbosity',
]);

/** A client that sets one of these relies on its effect. Each is listed with the value that has none, if any. */
const UNSUPPORTED = new Map<string, Json | undefined>([
  ['audio', undefined],
  ['function_call', undefined],
  ['functions', []],
  ['logprobs', false],
  ['modalities', ['text']],
  ['n', 1],
  ['response_format', { type: 'text' }],
  ['stop', []],
  ['top_logprobs', 0],
  ['web_search_options', undefined],
]);

/** Removes the parameters that Toolbus cannot honour. As at OpenAI, `null` means absent. */
function filterParameters(body: JsonObject): { honoured: JsonObject; ignored: string[] } {
  const given = entriesOf(body).filter(([, value]) => value !== null);
  for (const [name, value] of given) {
    const neutral = UNSUPPORTED.get(name);
    if (!UNSUPPORTED.has(name) || (neutral !== undefined && jsonEquals(value, neutral))) continue;
    const allowed = neutral === undefined ? '' : `, or send ${stringifyJson(neutral)}`;
    throw invalidField(name, `is not supported for an agent. Leave it out${allowed}.`);
  }
  return {
    honoured: objectOf(given.filter(([name]) => !IGNORED.has(name) && !UNSUPPORTED.has(name))),
    ignored: given.map(([name]) => name).filter((name) => IGNORED.has(name)),
  };
}
