import { stringifyJson } from '#json';
import type { NewMessage } from '../../messages/history-message';
import type { Part } from '../../messages/message';
import type { ModelRequest, OfferedTool } from '../../providers';
import { textTokens } from './text-tokens';

/** What a provider's format adds: roles, ids and field names. */
const MESSAGE_TOKENS = 8;
const CALL_TOKENS = 32;
const RESULT_TOKENS = 16;
const TOOL_TOKENS = 16;
/** Reasoning is often encrypted, and so reads as far more tokens than it holds. */
const REASONING_CHARS_PER_TOKEN = 4;

const measured = new WeakMap<object, number>();

function remembered(key: object, measure: () => number): number {
  const tokens = measured.get(key) ?? measure();
  measured.set(key, tokens);
  return tokens;
}

function partTokens(part: Part): number {
  if (part.type === 'text') return textTokens(part.text);
  if (part.type === 'result') return RESULT_TOKENS + textTokens(part.text);
  if (part.type === 'call') return CALL_TOKENS + textTokens(part.name + stringifyJson(part.arguments));
  return Math.ceil(stringifyJson(part.providerData.fields).length / REASONING_CHARS_PER_TOKEN);
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

export function messageTokens(message: NewMessage): number {
  return remembered(message, () => MESSAGE_TOKENS + sum<Part>(message.parts, partTokens));
}

export function historyTokens(messages: readonly NewMessage[]): number {
  return sum(messages, messageTokens);
}

function toolTokens({ parameters, ...rest }: OfferedTool): number {
  const schemaTokens = remembered(parameters, () => textTokens(stringifyJson(parameters)));
  return TOOL_TOKENS + schemaTokens + textTokens(stringifyJson(rest));
}

/** What a request takes of a model's window, erring high. */
export function requestTokens(request: Pick<ModelRequest, 'system' | 'tools' | 'messages'>): number {
  const { system, tools, messages } = request;
  return MESSAGE_TOKENS + textTokens(system) + sum(tools, toolTokens) + historyTokens(messages);
}
