import { type Static, Type } from '@sinclair/typebox';
import {
  AnyObject,
  type ChatInput,
  Choice,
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
  mergeObjects,
  objectOf,
  runInSlices,
  stringifyJson,
} from '#json';
import { checkFieldCount, contractChecker, refusalOf } from '#schema';
import { isPersonId } from '../../requests/user-and-actor';
import { OpenAiMessage, readMessages } from './chat-messages';

const FunctionTool = Type.Object({
  type: Type.Literal('function'),
  function: Type.Object({
    name: Name,
    description: Type.Optional(Nullable(Type.String())),
    parameters: Type.Optional(Nullable(AnyObject)),
  }),
});

const ResponseFormat = Type.Object({
  type: Choice(['text', 'json_object', 'json_schema']),
  json_schema: Type.Optional(
    Type.Object({ description: Type.Optional(Nullable(Type.String())), schema: Type.Optional(AnyObject) }),
  ),
});

const StopText = Type.String({ maxLength: LIMITS.stopTextChars });

const ChatBody = Closed({
  model: Type.String({ maxLength: 256 }),
  messages: Type.Array(OpenAiMessage, { minItems: 1, maxItems: LIMITS.chatMessages }),
  tools: Type.Optional(Type.Array(FunctionTool, { maxItems: LIMITS.toolsPerStep })),
  tool_choice: Type.Optional(ToolChoice),
  parallel_tool_calls: Type.Optional(Type.Boolean()),
  response_format: Type.Optional(ResponseFormat),
  stop: Type.Optional(Type.Union([StopText, Type.Array(StopText, { maxItems: LIMITS.stopTexts })])),
  metadata: Type.Optional(AnyObject),
  user: Type.Optional(Type.String()),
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
    response_format,
    stop = [],
    ...alike
  } = honoured as unknown as Static<typeof ChatBody>;
  if (!AGENT_NAME.test(model)) throw notFound('agent', model);
  const output_schema = response_format && schemaOf(response_format);
  const stopTexts = [stop].flat().filter(Boolean);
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
    ...(output_schema && { output_schema }),
    ...(stopTexts.length > 0 && { stop: stopTexts }),
  };
  return { input, options: { model, includesUsage: stream_options?.include_usage === true }, ignored };
}

function schemaOf({ type, json_schema }: Static<typeof ResponseFormat>): JsonObject | undefined {
  if (type === 'text') return undefined;
  if (type === 'json_object') return { type: 'object' };
  if (!json_schema)
    throw invalidField('response_format.json_schema', 'is required for the type json_schema.');
  const { description, schema = { type: 'object' } } = json_schema;
  return description ? mergeObjects({ description }, schema) : schema;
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
  'seed',
  'service_tier',
  'store',
  'temperature',
  'top_p',
  'verbosity',
]);

/** The first of these that can be a user's id names the user. OpenAI takes any text, so no value is refused. */
const USER_FIELDS = ['user', 'safety_identifier'];

/** A client that sets one of these relies on its effect. Each is listed with the value that has none, if any. */
const UNSUPPORTED = new Map<string, Json | undefined>([
  ['audio', undefined],
  ['function_call', undefined],
  ['functions', []],
  ['logprobs', false],
  ['modalities', ['text']],
  ['n', 1],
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
  const userField = USER_FIELDS.find((name) => isPersonId(body[name]));
  const isIgnored = (name: string): boolean =>
    IGNORED.has(name) || (USER_FIELDS.includes(name) && name !== userField);
  const honoured = given.filter(([name]) => !isIgnored(name) && !UNSUPPORTED.has(name));
  return {
    honoured: objectOf(honoured.map(([name, value]) => [name === userField ? 'user' : name, value])),
    ignored: given.map(([name]) => name).filter(isIgnored),
  };
}
