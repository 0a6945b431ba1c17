// Averages, for usage that a provider does not report. What must fit a window is measured in context/ instead.
import type { Model, TenantLimits } from '#contracts';
import { stringifyJson } from '#json';
import type { NewMessage } from '../messages/history-message';
import { callsIn, filesOfParts, textOfParts } from '../messages/message';
import type { ModelReply, ModelRequest } from '../providers';
import { fileTokens } from './context/file-tokens';

const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;
const USUAL_REPLY_TOKENS = 256;

function usualTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function usualMessageTokens(message: NewMessage): number {
  const calls = message.role === 'assistant' ? callsIn(message.parts) : [];
  const callTexts = calls.map((call) => call.name + stringifyJson(call.arguments));
  const ofFiles = filesOfParts(message.parts).reduce((sum, file) => sum + fileTokens(file), 0);
  return TOKENS_PER_MESSAGE + ofFiles + usualTokens(textOfParts(message.parts) + callTexts.join(''));
}

export function inputTokens({
  system,
  tools,
  messages,
}: Pick<ModelRequest, 'system' | 'tools' | 'messages'>): number {
  const preamble = usualTokens(system + (tools.length > 0 ? stringifyJson(tools) : ''));
  return messages.reduce((sum, message) => sum + usualMessageTokens(message), preamble);
}

export function outputTokens(parts: ModelReply['parts']): number {
  return usualTokens(
    textOfParts(parts) +
      callsIn(parts)
        .map((call) => call.name + call.argumentsText)
        .join(''),
  );
}

export function maxOutputTokens({ options = {} }: Model): number | undefined {
  const limit = options.max_completion_tokens ?? options.max_output_tokens ?? options.max_tokens;
  return typeof limit === 'number' && Number.isSafeInteger(limit) && limit > 0 ? limit : undefined;
}

/** Never much of the month's limit, so that one request cannot hold it all. */
export function expectedOutputTokens(model: Model, { tokens_per_month = Infinity }: TenantLimits): number {
  return Math.min(maxOutputTokens(model) ?? USUAL_REPLY_TOKENS, Math.ceil(tokens_per_month / 4));
}
