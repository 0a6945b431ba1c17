import { budgetHolderOf, hasCallEnded, isUnsuccessful, nestedWorkOf, withCurrentBilling } from '#contracts';
import type { Attempt, CallStatus, Failure, WorkContext } from '#contracts';
import type { Json } from '#json';
import type { AttemptResult } from './attempt-result';
import { firstUnknown, mustNotSend, retryDelayMs, type RetryPolicy } from './retry-policy';
import { type CallProgress, type Decision, type StoredCall, toolOf } from './stored-call';

const CANCELLED: Failure = { code: 'cancelled', message: 'The call was cancelled.' };
export const REJECTED: Failure = { code: 'rejected', message: 'The call was rejected.' };

/** Clears what a call has noted while it tried to get the tokens for one attempt. */
export const TOKEN_WAIT_RESET: Partial<CallProgress> = {
  tokenRejection: undefined,
  tokenUnavailableSince: undefined,
  refreshWaitMs: undefined,
};

export function withProgress(call: StoredCall, changes: Partial<CallProgress>): StoredCall {
  return { ...call, progress: Object.assign({}, call.progress, changes) };
}

export function enqueue(call: StoredCall, dueInMs = 0): StoredCall {
  return Object.assign({}, call, { status: 'queued', lease: undefined, dueInMs } as const);
}

/** Once an attempt may have taken effect, the call can end only as `succeeded` or `unknown`. */
export function end(call: StoredCall, status: CallStatus, error?: Failure, output: Json = null): StoredCall {
  const unknownAttempt = status === 'succeeded' ? undefined : firstUnknown(call.progress.attempts);
  const outcome = unknownAttempt ? { error: unknownOutcome(unknownAttempt), output } : { error, output };
  const ended = {
    status: unknownAttempt ? 'unknown' : status,
    lease: undefined,
    finishedAt: new Date(),
  } as const;
  const progress: Partial<CallProgress> = outcome;
  // The endpoint accepted the call, and only its reply is wrong.
  if (!unknownAttempt && error?.code === 'invalid_output') progress.tookEffect = true;
  if (call.progress.secretsSnapshot) progress.secretsSnapshot = undefined;
  if (call.progress.tokenRejection) progress.tokenRejection = undefined;
  if (call.progress.connectionWait) progress.connectionWait = undefined;
  return Object.assign({}, withProgress(call, progress), ended);
}

function unknownOutcome({ error }: Attempt): Failure {
  const advice = 'The call may or may not have taken effect: check before making it again.';
  return { code: error?.code ?? 'unknown', message: `${error?.message ?? ''} ${advice}`.trim() };
}

export function needsBudget({ status, progress }: StoredCall): boolean {
  return (
    status === 'queued' &&
    !progress.reserved &&
    !progress.counted &&
    budgetHolderOf(progress.context) !== undefined
  );
}

/** Whether `call` still waits for the attempt that it waited for as `seen`. */
export function isStillQueued(call: StoredCall, seen: StoredCall): boolean {
  return call.status === 'queued' && call.progress.attempts.length === seen.progress.attempts.length;
}

export function startAttempt(call: StoredCall, lease: string | undefined, leaseMs: number): StoredCall {
  const { attempts } = call.progress;
  const attempt = { number: attempts.length + 1, started_at: new Date().toISOString() };
  const started = withProgress(call, {
    attempts: [...attempts, attempt],
    counted: true,
    ...TOKEN_WAIT_RESET,
  });
  return { ...started, status: 'running', lease, dueInMs: leaseMs };
}

/** Removes an attempt that was recorded but never sent. Only the holder of its lease can know that. */
export function undoAttempt(call: StoredCall, policy: RetryPolicy): StoredCall {
  const queued = enqueue(withProgress(call, { attempts: call.progress.attempts.slice(0, -1) }));
  return (call.progress.cancelRequested && cancel(queued, policy)) || queued;
}

function closed(attempt: Attempt, result: AttemptResult): Attempt {
  const outcome = result.kind === 'succeeded' || result.kind === 'unknown' ? result.kind : 'failed';
  const error = result.kind === 'succeeded' ? undefined : result.error;
  const ending = {
    finished_at: new Date().toISOString(),
    outcome,
    http_status: result.httpStatus,
    error,
  } as const;
  return Object.assign({}, attempt, ending);
}

export function closeAttempt(running: StoredCall, result: AttemptResult): StoredCall {
  const attempts = running.progress.attempts.map((each) => (each.outcome ? each : closed(each, result)));
  return withProgress(running, { attempts });
}

export function finishAttempt(
  running: StoredCall,
  result: AttemptResult,
  policy: RetryPolicy,
  jitter = Math.random(),
): StoredCall {
  const call = closeAttempt(running, result);
  if (result.kind === 'succeeded') return end(call, 'succeeded', undefined, result.output);
  const cancelled = call.progress.cancelRequested ?? false;
  const delayMs = retryDelayMs(policy, call.progress.attempts, result, { cancelled, jitter });
  return delayMs === undefined ? end(call, 'failed', result.error, result.output) : enqueue(call, delayMs);
}

export function cancel(call: StoredCall, policy: RetryPolicy | undefined): StoredCall | undefined {
  if (hasCallEnded(call.status)) return undefined;
  const awaitsLookUp = call.status === 'queued' && policy && mustNotSend(policy, call.progress.attempts);
  if (call.status !== 'running' && !awaitsLookUp) return end(call, 'cancelled', CANCELLED);
  return call.progress.cancelRequested ? undefined : withProgress(call, { cancelRequested: true });
}

/** The next state of a call that needs no approval, or has been approved. */
export function enqueueOrMock(call: StoredCall): StoredCall {
  const { mode, mock } = toolOf(call);
  return mode === 'mock' ? end(call, 'succeeded', undefined, mock?.output) : enqueue(call);
}

export function awaitApproval(call: StoredCall, timeoutMs: number): StoredCall {
  const approvalExpiresAt = new Date(Date.now() + timeoutMs).toISOString();
  return { ...withProgress(call, { approvalExpiresAt }), status: 'awaiting_approval', dueInMs: timeoutMs };
}

export function expireApproval(call: StoredCall): StoredCall | undefined {
  if (call.status !== 'awaiting_approval') return undefined;
  return end(call, 'rejected', { code: 'approval_expired', message: 'Nobody approved the call in time.' });
}

/** The call takes the approver's limits and prices: a day may have passed since the call was made. */
export function decide(call: StoredCall, decision: Decision, approver: WorkContext): StoredCall | undefined {
  if (call.status !== 'awaiting_approval') return undefined;
  if (Date.parse(call.progress.approvalExpiresAt ?? '') <= Date.now()) return expireApproval(call);
  const context = withCurrentBilling(call.progress.context, approver);
  const decided = withProgress(call, { decision, context, decidedAt: new Date().toISOString() });
  if (decision.approved) return enqueueOrMock(decided);
  const { reason } = decision;
  return end(
    decided,
    'rejected',
    reason ? { ...REJECTED, message: `The call was rejected: ${reason}` } : REJECTED,
  );
}

/** A cancelled agent or workflow may have had an effect, if only through a later retry of one of its calls. */
export function isResolvable({ status, spec, progress }: StoredCall): boolean {
  if (status !== 'cancelled') return isUnsuccessful(status);
  return (
    progress.tookEffect === true ||
    (nestedWorkOf(spec.tool?.target) !== undefined && progress.attempts.length > 0)
  );
}

/** The first resolution is final. */
export function resolve(call: StoredCall, resolution: CallProgress['resolution']): StoredCall | undefined {
  return isResolvable(call) && !call.progress.resolution ? withProgress(call, { resolution }) : undefined;
}
