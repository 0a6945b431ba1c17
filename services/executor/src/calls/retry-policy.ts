import { type Attempt, type EffectiveTool, isIdempotent, TOOL_DEFAULTS } from '#contracts';
import type { FailedAttempt } from './attempt-result';

const MAX_WAIT_MS = 3_600_000;
const MAX_LOOK_UPS = 3;

export interface RetryPolicy {
  idempotent: boolean;
  /** The target can find out what became of an attempt without sending it again. */
  canLookUp: boolean;
  maxAttempts: number;
  backoffMs: number;
}

export function retryPolicy(tool: EffectiveTool, { canLookUp }: Pick<RetryPolicy, 'canLookUp'>): RetryPolicy {
  const { retry } = tool;
  return {
    idempotent: isIdempotent(tool),
    canLookUp,
    maxAttempts: retry?.max_attempts ?? TOOL_DEFAULTS.max_attempts,
    backoffMs: retry?.backoff_ms ?? TOOL_DEFAULTS.backoff_ms,
  };
}

export function firstUnknown(attempts: Attempt[]): Attempt | undefined {
  return attempts.find(({ outcome }) => outcome === 'unknown');
}

/** Sending again could repeat an effect, so any further attempt may only look the earlier one up. */
export function mustNotSend(policy: RetryPolicy, attempts: Attempt[]): boolean {
  return !policy.idempotent && firstUnknown(attempts) !== undefined;
}

function mayTryAgain(
  policy: RetryPolicy,
  attempts: Attempt[],
  last: FailedAttempt,
  cancelled: boolean,
): boolean {
  const unknown = firstUnknown(attempts);
  // A look-up sends nothing, so it goes on after a cancellation: the true outcome is still wanted.
  if (unknown && !policy.idempotent)
    return policy.canLookUp && attempts.length - unknown.number < MAX_LOOK_UPS;
  if (cancelled || attempts.length >= policy.maxAttempts || last.kind === 'refused') return false;
  return policy.idempotent || last.kind === 'not_accepted';
}

/** The wait before the next attempt, if there is one. `attempts` includes the last; `jitter` is from 0 to 1. */
export function retryDelayMs(
  policy: RetryPolicy,
  attempts: Attempt[],
  last: FailedAttempt,
  { cancelled, jitter }: { cancelled: boolean; jitter: number },
): number | undefined {
  const asked = last.retryAfterMs ?? 0;
  if (!mayTryAgain(policy, attempts, last, cancelled) || asked > MAX_WAIT_MS) return undefined;
  const backoff = policy.backoffMs * 2 ** (attempts.length - 1) * (1 + jitter / 2);
  return Math.ceil(Math.max(asked, Math.min(backoff, MAX_WAIT_MS)));
}
