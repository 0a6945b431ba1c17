import { CALLBACK_TIMEOUT_MS, callbackOf, hasCallEnded } from '#contracts';
import type { AttemptResult, FailedAttempt } from '../calls/attempt-result';
import type { RetryPolicy } from '../calls/retry-policy';
import type { StoredCall } from '../calls/stored-call';
import { finishAttempt, withProgress } from '../calls/transitions';

const NO_RETRY: RetryPolicy = { idempotent: false, canLookUp: false, maxAttempts: 1, backoffMs: 0 };

const OVERDUE: FailedAttempt = {
  kind: 'unknown',
  error: { code: 'callback_timeout', message: 'No result came to the callback URL before its deadline.' },
};

const ABANDONED: FailedAttempt = {
  kind: 'unknown',
  error: { code: 'cancelled', message: 'The job was sent, and the wait for its result was cancelled.' },
};

/** The result of an attempt whose callback did not come. */
export function missingCallbackResult({ progress }: StoredCall): FailedAttempt {
  return progress.callbackAbandoned ? ABANDONED : OVERDUE;
}

/** A job whose acknowledgement was lost may be running too, so it is waited for and not sent again. */
export function shouldAwaitCallback({ spec }: StoredCall, { kind }: AttemptResult): boolean {
  return spec.callbackNonce !== undefined && (kind === 'succeeded' || kind === 'unknown');
}

/** The attempt stays open with no lease, and the call is due at its deadline. */
export function awaitCallback(call: StoredCall, traceparent?: string): StoredCall {
  const timeoutMs = callbackOf(call.spec.tool?.target)?.timeout_ms ?? CALLBACK_TIMEOUT_MS;
  const dueInMs = call.progress.callbackAbandoned ? 0 : timeoutMs;
  const callbackWait = { expiresAt: new Date(Date.now() + dueInMs).toISOString(), traceparent };
  return { ...withProgress(call, { callbackWait }), lease: undefined, dueInMs };
}

export function expireCallback(call: StoredCall): StoredCall | undefined {
  return call.status === 'running' ? finishAttempt(call, missingCallbackResult(call), NO_RETRY) : undefined;
}

/** A request that is still in flight goes on, as it may yet be refused, but no wait follows it. */
export function abandonCallback(call: StoredCall): StoredCall | undefined {
  const { status, spec, progress } = call;
  if (status !== 'running' || !spec.callbackNonce || progress.callbackAbandoned) return undefined;
  const abandoned = withProgress(call, { callbackAbandoned: true });
  return progress.callbackWait ? expireCallback(abandoned) : abandoned;
}

/** A callback is accepted once any attempt has begun: it may arrive before the endpoint's reply, or after an error. */
export function acceptsCallback({ status, progress }: StoredCall): boolean {
  return !hasCallEnded(status) && progress.attempts.length > 0;
}

export function applyCallback(
  call: StoredCall,
  result: AttemptResult,
  callbackDigest: string,
): StoredCall | undefined {
  if (!acceptsCallback(call)) return undefined;
  return finishAttempt(withProgress(call, { callbackDigest }), result, NO_RETRY);
}
