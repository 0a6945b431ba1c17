import type { Model } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import type { NewMessage } from '../../messages/history-message';
import type { Part, ProviderData } from '../../messages/message';
import { type ModelRequest, type OfferedTool, sentParameters } from '../../providers';
import { fileTokens } from './file-tokens';
import { textTokens } from './text-tokens';

/** What a provider's format adds: roles, ids and field names. */
const MESSAGE_TOKENS = 8;
const CALL_TOKENS = 32;
const RESULT_TOKENS = 16;
const TOOL_TOKENS = 16;
/** For the system message, and lines that make the roles alternate. */
const REQUEST_TOKENS = 24;
/** Reasoning is often encrypted, and so reads as far more tokens than it holds. */
const REASONING_CHARS_PER_TOKEN = 4;

const measured = new WeakMap<object, number>();

function remembered(key: object, measure: () => number): number {
  const tokens = measured.get(key) ?? measure();
  measured.set(key, tokens);
  return tokens;
}

function reasoningTokens(data: ProviderData | undefined): number {
  return data ? Math.ceil(stringifyJson(data.fields).length / REASONING_CHARS_PER_TOKEN) : 0;
}

function partTokens(part: Part): number {
  if (part.type === 'text') return textTokens(part.text);
  if (part.type === 'result')
    return RESULT_TOKENS + textTokens(part.text) + sum(part.files ?? [], fileTokens);
  if (part.type === 'file') return fileTokens(part.file);
  if (part.type === 'call') return CALL_TOKENS + textTokens(part.name + stringifyJson(part.arguments));
  return reasoningTokens(part.providerData);
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

export function messageTokens(message: NewMessage): number {
  const data = message.role === 'assistant' ? message.providerData : undefined;
  return remembered(
    message,
    () => MESSAGE_TOKENS + reasoningTokens(data) + sum<Part>(message.parts, partTokens),
  );
}

export function historyTokens(messages: readonly NewMessage[]): number {
  return sum(messages, messageTokens);
}

function schemaTokens(schema: JsonObject): number {
  return remembered(schema, () => textTokens(stringifyJson(schema)));
}

function toolTokens({ parameters, ...rest }: OfferedTool, model: Model): number {
  return TOOL_TOKENS + schemaTokens(sentParameters(model, parameters)) + textTokens(stringifyJson(rest));
}

/** What a request takes of a model's window, erring high. */
export function requestTokens(
  request: Pick<ModelRequest, 'model' | 'system' | 'tools' | 'messages' | 'outputSchema'>,
): number {
  const { model, system, tools, messages, outputSchema } = request;
  // The schema is in `system` too, and some providers add their format to the prompt.
  const formatTokens = outputSchema ? schemaTokens(outputSchema) : 0;
  return (
    REQUEST_TOKENS +
    textTokens(system) +
    formatTokens +
    sum(tools, (tool) => toolTokens(tool, model)) +
    historyTokens(messages)
  );
}
