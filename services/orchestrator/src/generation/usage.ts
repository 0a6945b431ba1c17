import { limitedUserOf, type Model, type Price, type TenantLimits, type UsageEntry } from '#contracts';
import { textParts } from '../messages/message';
import type { Prompt } from '../prompts/prompt-builder';
import { expectedOutputTokens, inputTokens, outputTokens } from '../prompts/token-estimate';
import type { ModelOutcome, TokenCounts } from '../providers';
import type { Job } from './job';

export function limitsModels(limits: TenantLimits): boolean {
  return (limits.tokens_per_month ?? limits.spend_micros_per_month) !== undefined;
}

export function reservedAmounts(
  prompt: Prompt,
  limits: TenantLimits,
): { tokens: number; spend_micros: number } {
  const { price } = prompt.model;
  const tokens = expectedTokens(prompt, limits);
  const allWritten = { ...tokens, cache_write_tokens: tokens.input_tokens };
  return {
    tokens: tokens.input_tokens + tokens.output_tokens,
    // Writing to the provider's cache can cost more than plain input.
    spend_micros: Math.max(costMicros(price, tokens), costMicros(price, allWritten)),
  };
}

/** For a generation that used nothing. It only releases the reservation, if there can be one. */
export function noUsage(job: Job): UsageEntry | undefined {
  const { context } = job.conversation;
  const mayHaveReserved = limitsModels(context.limits) || limitedUserOf(context) !== undefined;
  return mayHaveReserved ? entryOf(job, {}) : undefined;
}

export function reportedTokens(outcome: ModelOutcome): TokenCounts | undefined {
  return 'reply' in outcome ? outcome.reply.usage : outcome.failure.usage;
}

export function usageOf(
  job: Job,
  prompt: Prompt,
  outcome: ModelOutcome,
  text: string,
): UsageEntry | undefined {
  const { model } = prompt;
  const reported = reportedTokens(outcome);
  if (reported) return counted(job, model, reported);
  // A provider charges for a request that it has begun, whether or not anybody reads the answer.
  if ('failure' in outcome && !outcome.failure.started && outcome.failure.code !== 'aborted')
    return noUsage(job);
  const output = outputTokens('reply' in outcome ? outcome.reply.parts : textParts(text));
  return {
    ...counted(job, model, { input_tokens: inputTokens(prompt), output_tokens: output }),
    estimated: true,
  };
}

export function usageOfLost(job: Job, prompt: Prompt, limits: TenantLimits): UsageEntry {
  return { ...counted(job, prompt.model, expectedTokens(prompt, limits)), estimated: true };
}

function expectedTokens(prompt: Prompt, limits: TenantLimits): TokenCounts {
  const output = expectedOutputTokens(prompt.model, limits);
  return { input_tokens: inputTokens(prompt), output_tokens: output };
}

function counted(job: Job, model: Model, tokens: TokenCounts): UsageEntry {
  const { input_tokens, output_tokens } = tokens;
  const amounts = {
    model_calls: 1,
    input_tokens,
    output_tokens,
    model_cost_micros: costMicros(model.price, tokens),
  };
  return { model: model.name, ...entryOf(job, amounts) };
}

function entryOf({ generation, conversation }: Job, amounts: UsageEntry['amounts']): UsageEntry {
  const { context, agent } = conversation;
  return {
    id: generation.id,
    tenant_id: context.tenant_id,
    occurred_at: new Date().toISOString(),
    agent: agent ?? undefined,
    amounts,
  };
}

const MILLION = 1_000_000n;

/** Rounded up to a whole micro-unit, once per generation. */
export function costMicros(price: Price | undefined, tokens: TokenCounts): number {
  if (!price) return 0;
  const { cache_read_tokens: read = 0, cache_write_tokens: written = 0 } = tokens;
  const plainPrice = price.input_micros_per_million_tokens;
  const perMillion =
    BigInt(tokens.input_tokens - read - written) * BigInt(plainPrice) +
    BigInt(read) * BigInt(price.cache_read_micros_per_million_tokens ?? plainPrice) +
    BigInt(written) * BigInt(price.cache_write_micros_per_million_tokens ?? plainPrice) +
    BigInt(tokens.output_tokens) * BigInt(price.output_micros_per_million_tokens);
  return Math.min(Number((perMillion + MILLION - 1n) / MILLION), Number.MAX_SAFE_INTEGER);
}
