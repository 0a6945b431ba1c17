// How a repeat, which sends nothing, takes its state from the first call.
import { type Failure, hasCallEnded, pendingApprovalsOf } from '#contracts';
import { jsonEquals } from '#json';
import { isErased, resolvedOutcomeOf, type StoredCall, type Tombstone } from '../calls/stored-call';
import { end, withProgress } from '../calls/transitions';
import { toCall } from '../reporting/call-views';

const ERASED: Failure = {
  code: 'call_erased',
  message: 'The first call did not succeed, and has since been erased. It may have taken effect.',
};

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
  if (isErased(first) || hasCallEnded(first.status))
    return endAs(withProgress(repeat, { pendingApprovals: undefined }), first);

  const pending = pendingApprovalsOf(toCall(first));
  const idsOf = (calls: { id: string }[] = []): string[] => calls.map(({ id }) => id);
  if (repeat.revision > 0 && jsonEquals(idsOf(pending), idsOf(repeat.progress.pendingApprovals)))
    return undefined;
  const pendingApprovals = pending.length > 0 ? pending : undefined;
  return { ...withProgress(repeat, { pendingApprovals }), dueInMs: recheckMs };
}

function endAs(repeat: StoredCall, first: StoredCall | Tombstone): StoredCall {
  if (resolvedOutcomeOf(first) === 'succeeded' || (isErased(first) && first.status === 'succeeded'))
    return end(withProgress(repeat, { lacksOutput: true }), 'succeeded');
  if (isErased(first)) return end(repeat, first.status, ERASED);
  const { error, output, tookEffect } = first.progress;
  return end(withProgress(repeat, { tookEffect }), first.status, error, output);
}

/** Cancelling a repeat leaves the first call alone, since somebody else asked for that. */
export function stopWaiting(repeat: StoredCall): StoredCall | undefined {
  if (hasCallEnded(repeat.status)) return undefined;
  const message = 'The wait for the first call was cancelled. That call goes on.';
  return end(withProgress(repeat, { pendingApprovals: undefined }), 'cancelled', {
    code: 'cancelled',
    message,
  });
}
