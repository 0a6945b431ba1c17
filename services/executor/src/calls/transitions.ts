import { type Attempt, type CallStatus, type Failure, hasCallEnded, hasMonthlyLimit } from '#contracts';
import type { Json } from '#json';
import type { AttemptResult } from './attempt-result';
import { firstUnknown, mustNotSend, retryDelayMs, type RetryPolicy } from './retry-policy';
import type { CallProgress, StoredCall } from './stored-call';

const CANCELLED: Failure = { code: 'cancelled', message: 'The call was cancelled.' };

export function withProgress(call: StoredCall, changes: Partial<CallProgress>): StoredCall {
  return { ...call, progress: { ...call.progress, ...changes } };
}

export function queue(call: StoredCall, dueInMs = 0): StoredCall {
  return { ...call, status: 'queued', lease: undefined, dueInMs };
}

/** Once an attempt may have taken effect, the call can end only as `succeeded` or `unknown`. */
export function end(call: StoredCall, status: CallStatus, error?: Failure, output: Json = null): StoredCall {
  const doubt = status === 'succeeded' ? undefined : firstUnknown(call.progress.attempts);
  const outcome = doubt ? { error: unknownOutcome(doubt), output } : { error, output };
  const ended = { status: doubt ? 'unknown' : status, lease: undefined, finishedAt: new Date() } as const;
  return { ...withProgress(call, outcome), ...ended };
}

function unknownOutcome({ error }: Attempt): Failure {
  const advice = 'The call may or may not have taken effect: check before making it again.';
  return { code: error?.code ?? 'unknown', message: `${error?.message ?? ''} ${advice}`.trim() };
}

export function needsBudget({ status, progress }: StoredCall): boolean {
  return (
    status === 'queued' && !progress.reserved && !progress.counted && hasMonthlyLimit(progress.context.limits)
  );
}

/** Whether `call` still waits for the attempt that it waited for as `seen`. */
export function isStillQueued(call: StoredCall, seen: StoredCall): boolean {
  return call.status === 'queued' && call.progress.attempts.length === seen.progress.attempts.length;
}

export function startAttempt(call: StoredCall, lease: string | undefined, leaseMs: number): StoredCall {
  const { attempts } = call.progress;
  const attempt = { number: attempts.length + 1, started_at: new Date().toISOString() };
  const started = withProgress(call, { attempts: [...attempts, attempt], counted: true });
  return { ...started, status: 'running', lease, dueInMs: leaseMs };
}

/** Takes back an attempt that was recorded and, as its holder knows, never sent. */
export function takeBackAttempt(call: StoredCall, policy: RetryPolicy): StoredCall {
  const queued = queue(withProgress(call, { attempts: call.progress.attempts.slice(0, -1) }));
  return (call.progress.cancelRequested && cancel(queued, policy)) || queued;
}

function closed(attempt: Attempt, result: AttemptResult): Attempt {
  const outcome = result.kind === 'succeeded' || result.kind === 'unknown' ? result.kind : 'failed';
  const error = result.kind === 'succeeded' ? undefined : result.error;
  return {
    ...attempt,
    finished_at: new Date().toISOString(),
    outcome,
    http_status: result.httpStatus,
    error,
  };
}

export function finishAttempt(
  running: StoredCall,
  result: AttemptResult,
  policy: RetryPolicy,
  jitter = Math.random(),
): StoredCall {
  const attempts = running.progress.attempts.map((each) => (each.outcome ? each : closed(each, result)));
  const call = withProgress(running, { attempts });
  if (result.kind === 'succeeded') return end(call, 'succeeded', undefined, result.output);
  const cancelled = call.progress.cancelRequested ?? false;
  const delayMs = retryDelayMs(policy, attempts, result, { cancelled, jitter });
  return delayMs === undefined ? end(call, 'failed', result.error, result.output) : queue(call, delayMs);
}

export function cancel(call: StoredCall, policy: RetryPolicy | undefined): StoredCall | undefined {
  if (hasCallEnded(call.status)) return undefined;
  const awaitsOutcome = call.status === 'running' || (policy && mustNotSend(policy, call.progress.attempts));
  if (!awaitsOutcome) return end(call, 'cancelled', CANCELLED);
  return call.progress.cancelRequested ? undefined : withProgress(call, { cancelRequested: true });
}
