import { type ReactNode, useEffect, useEffectEvent } from 'react';
import { type Call, hasCallEnded } from '#contracts';
import { hasCode, useCan, withLabels } from '../../../api';
import { toast } from '../../../kit';
import { useCall } from './use-call';

/** An approval only queues its call, which a budget or the endpoint may still refuse. */
export function ApprovalReport({ approved, onEnd }: { approved: Call; onEnd: () => void }): ReactNode {
  const canRead = useCan('read');
  const current = useCall(canRead && !hasCallEnded(approved.status) ? approved.id : undefined);
  // What was read before the approval may still be at hand.
  const call = current.data?.decision ? current.data : approved;
  const isLast = hasCallEnded(call.status) || !canRead || hasCode(current.error, 'not_found');
  const text = outcomeOf(call, isLast);
  const report = useEffectEvent(() => {
    if (text) toast(text, call.error && hasCallEnded(call.status) ? 'danger' : 'success');
    if (isLast) onEnd();
  });
  useEffect(() => report(), [text, isLast]);
  return null;
}

function outcomeOf({ tool, status, error }: Call, isLast: boolean): string | undefined {
  const reason = withLabels(error?.message ?? '');
  switch (status) {
    case 'succeeded':
      return `Approved, and ${tool} has run`;
    case 'dry_run':
      return `Approved. As a dry run, ${tool} sent nothing`;
    case 'failed':
      return `The approved call to ${tool} failed. ${reason}`;
    case 'unknown':
      return `The approved call to ${tool} may have taken effect. ${reason}`;
    case 'cancelled':
    case 'rejected':
      return `The approved call to ${tool} was ${status}`;
    case 'awaiting_connection':
      return `Approved, and ${tool} now waits for its user to connect`;
    default:
      return isLast ? `Approved. The call to ${tool} has not ended yet` : undefined;
  }
}
