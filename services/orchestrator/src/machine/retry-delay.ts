import type { ModelFailure } from '../providers';

const MAX_ATTEMPTS = 4;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 30_000;

/** Bounds the damage of a turn that kills each process which takes it on. */
export const MAX_LOST_ATTEMPTS = 10;

/** How long to wait before asking the model again, or nothing where that would not help. */
export function retryDelayMs(
  failure: ModelFailure,
  failedAttempts: number,
  jitter: number,
): number | undefined {
  if (!failure.retryable || failedAttempts >= MAX_ATTEMPTS) return undefined;
  const backoff = FIRST_DELAY_MS * 2 ** (failedAttempts - 1) * (0.5 + jitter / 2);
  const delay = Math.ceil(Math.max(backoff, failure.retryAfterMs ?? 0));
  return delay <= LONGEST_DELAY_MS ? delay : undefined;
}
