import { withCurrentBilling, type WorkContext } from '#contracts';
import { type Decision, type StoredCall, toolOf } from './stored-call';
import { end, queue, withProgress } from './transitions';

/** What follows for a call that needs no approval, or has it. */
export function proceed(call: StoredCall): StoredCall {
  const { mode, mock } = toolOf(call);
  return mode === 'mock' ? end(call, 'succeeded', undefined, mock?.output) : queue(call);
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
export function decide(
  call: StoredCall,
  decision: Decision,
  approver: WorkContext,
  reason?: string,
): StoredCall | undefined {
  if (call.status !== 'awaiting_approval') return undefined;
  if (Date.parse(call.progress.approvalExpiresAt ?? '') <= Date.now()) return expireApproval(call);
  const context = withCurrentBilling(call.progress.context, approver);
  const decided = withProgress(call, { decision, context, decidedAt: new Date().toISOString() });
  if (decision.approved) return proceed(decided);
  const message = reason ? `The call was rejected: ${reason}` : 'The call was rejected.';
  return end(decided, 'rejected', { code: 'rejected', message });
}
