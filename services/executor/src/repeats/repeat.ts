// How a repeat, which sends nothing, takes its state from the first call.
import { type Failure, hasCallEnded, pendingApprovalsOf, pendingConnectionsOf } from '#contracts';
import { traceIdOf } from '#telemetry';
import { hasSamePending, type PendingCall, withPending } from '../calls/pending-calls';
import { isErased, resolvedOutcomeOf, type StoredCall, type Tombstone, userOf } from '../calls/stored-call';
import { end, withProgress } from '../calls/transitions';
import { toCall } from '../reporting/call-views';

const ERASED: Failure = {
  code: 'call_erased',
  message: 'The first call did not succeed, and has since been erased. It may have taken effect.',
};

const OF_ANOTHER_USER = 'The first call was not for this user, and did not succeed.';

export function asRepeatOf(call: StoredCall, firstId: string): StoredCall {
  const spec = { ...call.spec, repeatOf: firstId, callbackNonce: undefined };
  return { ...withProgress(call, { approvalExpiresAt: undefined }), spec, status: 'running' };
}

/** Gives nothing where the repeat is up to date. While it waits, it is due again every `recheckMs`. */
export function followFirst(
  repeat: StoredCall,
  first: StoredCall | Tombstone,
  recheckMs: number,
): StoredCall | undefined {
  if (hasCallEnded(repeat.status)) return undefined;
  if (isErased(first) || hasCallEnded(first.status)) return endAs(withPending(repeat), first);

  const shown = toCall(first);
  const pending = [...pendingApprovalsOf(shown), ...pendingConnectionsOf(shown)];
  const next = withPending(
    repeat,
    userOf(first) === userOf(repeat) ? pending : pending.map((call) => outlineOf(call, repeat)),
  );
  return repeat.revision > 0 && hasSamePending(repeat, next) ? undefined : { ...next, dueInMs: recheckMs };
}

/** All that a repeat for another user shows of a call: that it waits, and until when. */
function outlineOf(call: PendingCall, repeat: StoredCall): PendingCall {
  const { id, tool, tool_version, status, approval_expires_at, connection_expires_at, created_at } = call;
  const blank = { arguments: {}, output: null, attempts: [], trace_id: traceIdOf(repeat.spec.traceparent) };
  return { id, tool, tool_version, status, approval_expires_at, connection_expires_at, created_at, ...blank };
}

function endAs(repeat: StoredCall, first: StoredCall | Tombstone): StoredCall {
  const isOwn = (call: StoredCall | Tombstone): boolean => !isErased(call) && userOf(call) === userOf(repeat);
  if (resolvedOutcomeOf(first) === 'succeeded' || (first.status === 'succeeded' && !isOwn(first)))
    return end(withProgress(repeat, { lacksOutput: true }), 'succeeded');
  if (isErased(first)) return end(repeat, first.status, ERASED);
  const { error, output, tookEffect } = first.progress;
  const ending = withProgress(repeat, { tookEffect });
  // A message can quote the endpoint's reply, or the reason for a rejection.
  if (!isOwn(first))
    return end(ending, first.status, error && { code: error.code, message: OF_ANOTHER_USER });
  return end(ending, first.status, error, output);
}

/** Cancelling a repeat leaves the first call alone, since somebody else asked for that. */
export function stopWaiting(repeat: StoredCall): StoredCall | undefined {
  if (hasCallEnded(repeat.status)) return undefined;
  const message = 'The wait for the first call was cancelled. That call goes on.';
  return end(withPending(repeat), 'cancelled', { code: 'cancelled', message });
}
