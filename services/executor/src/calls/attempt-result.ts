import type { Failure } from '#contracts';
import type { Json } from '#json';

/**
 * How an attempt failed, by what is known of the attempt's effect:
 * - `not_accepted`: it had none, and may work later
 * - `refused`: it failed, and would fail again
 * - `server_error`: it failed, perhaps halfway
 * - `unknown`: it may have taken effect
 */
export type FailureKind = 'not_accepted' | 'refused' | 'server_error' | 'unknown';

export interface FailedAttempt {
  kind: FailureKind;
  error: Failure;
  output?: Json;
  httpStatus?: number;
  retryAfterMs?: number;
}

export type AttemptResult = { kind: 'succeeded'; output: Json; httpStatus?: number } | FailedAttempt;

/** The attempt's outcome has already been committed, as a worker's is when it arrives. */
export const CLOSED_ELSEWHERE = 'closed_elsewhere';
