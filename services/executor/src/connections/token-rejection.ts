// A 401 shows that a request had no effect, so any call may be sent once more with a new token. The call is queued
// in between, with digests of the rejected tokens, so any replica can go on after a crash.
import { hash } from 'node:crypto';
import type { AttemptResult, FailedAttempt } from '../calls/attempt-result';
import { mustNotSend, type RetryPolicy } from '../calls/retry-policy';
import type { StoredCall, TokenRejection } from '../calls/stored-call';
import { closeAttempt, enqueue, finishAttempt, withProgress } from '../calls/transitions';

/** By the connector's name. */
export type Tokens = Record<string, string>;

export function digestsOf(tokens: Tokens): TokenRejection['digests'] {
  return Object.fromEntries(Object.entries(tokens).map(([name, token]) => [name, hash('sha256', token)]));
}

export function isUnauthorized(result: AttemptResult): result is FailedAttempt {
  return result.kind !== 'succeeded' && result.httpStatus === 401;
}

/** Takes the place of `finishAttempt` for an attempt whose tokens got a 401. */
export function finishUnauthorized(
  running: StoredCall,
  result: FailedAttempt,
  digests: TokenRejection['digests'],
  policy: RetryPolicy,
): StoredCall {
  const closed = closeAttempt(running, result);
  const { usedResend, cancelRequested, attempts } = closed.progress;
  // A 401 after a redirect leaves the attempt `unknown`, since the first address may have acted.
  if (usedResend || cancelRequested || mustNotSend(policy, attempts))
    return finishAttempt(withProgress(running, { tokenRejection: { digests } }), result, policy);
  const tokenRejection = { digests, outcome: { error: result.error, output: result.output ?? null } };
  return enqueue(withProgress(closed, { tokenRejection, usedResend: true }));
}

/** The 401 that stands as the call's outcome, if the registry has given the rejected tokens again. */
export function standingRejection({ progress }: StoredCall, tokens: Tokens): TokenRejection['outcome'] {
  const { digests = {}, outcome } = progress.tokenRejection ?? {};
  const hasChanged = ([name, digest]: [string, string]): boolean => digests[name] !== digest;
  return outcome && !Object.entries(digestsOf(tokens)).some(hasChanged) ? outcome : undefined;
}
