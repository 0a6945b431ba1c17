import type { Json, JsonObject } from '#json';
import { countIn, objectIn } from '../json-fields';
import { tokenCounts } from '../reply/token-counts';
import type { TokenCounts } from '../types';

function firstCount(...values: (Json | undefined)[]): number {
  return values.map(countIn).find(Boolean) ?? 0;
}

/** The token counts in a completion or one of its chunks. */
export function usageIn(completion: JsonObject): TokenCounts | undefined {
  const usage = objectIn(completion.usage ?? objectIn(completion.x_groq).usage);
  const prompt = countIn(usage.prompt_tokens);
  const output = countIn(usage.completion_tokens);
  if (prompt === undefined || output === undefined) return undefined;
  const details = objectIn(usage.prompt_tokens_details ?? usage.prompt_token_details);
  const read = firstCount(
    details.cached_tokens,
    usage.prompt_cache_hit_tokens, // DeepSeek
    usage.num_cached_tokens, // Mistral
    usage.cached_tokens, // Moonshot, Together
    usage.cache_read_input_tokens, // Claude behind a gateway
    objectIn(completion.timings).cache_n, // llama.cpp
  );
  const written = firstCount(
    details.cache_write_tokens,
    details.cache_creation_tokens,
    details.cache_creation_input_tokens,
    usage.cache_creation_input_tokens,
  );
  const total = countIn(usage.total_tokens) ?? 0;
  const cached = read + written;
  // Some gateways count cached tokens in the total but not in the prompt.
  const input = cached > prompt && total >= prompt + cached + output ? prompt + cached : prompt;
  // xAI and Gemini charge for reasoning but count it only in the total.
  return tokenCounts(input, Math.max(output, total - input), read, written);
}
