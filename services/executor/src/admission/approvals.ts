import { Injectable } from '@nestjs/common';
import { authorOf, idempotencyMismatch, type PayloadOf, type RejectCall, ToolbusError } from '#contracts';
import { CallChanges } from '../calls/call-changes';
import type { StoredCall } from '../calls/stored-call';
import { decide } from '../calls/transitions';
import { CallUpdates } from '../reporting/call-updates';
import { SchedulerWakeup } from '../scheduling/scheduler-wakeup';
import { CallReader } from '../storage/call-reader';

function notAwaitingApproval({ status, spec, progress: { decision, error } }: StoredCall): ToolbusError {
  let reason = `it is ${status}`;
  if (decision) reason = `it has already been ${decision.approved ? 'approved' : 'rejected'}`;
  else if (spec.repeatOf) reason = `it repeats the call ${spec.repeatOf}, and follows the decision on that`;
  else if (error?.code === 'approval_expired') reason = 'the time to decide has passed';
  return new ToolbusError('conflict', `The call does not await approval: ${reason}.`);
}

/** Approves and rejects calls. The first decision is final. */
@Injectable()
export class Approvals {
  constructor(
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly updates: CallUpdates,
    private readonly wakeup: SchedulerWakeup,
  ) {}

  async record(request: PayloadOf<typeof RejectCall>, approved: boolean): Promise<StoredCall> {
    const { request_id: requestId, fingerprint, caller, params, body } = request;
    const given = { approved, requestId, fingerprint, author: authorOf(caller), reason: body.reason };
    const { call, changed } = await this.changes.apply(await this.reader.get(caller, params.id), (current) =>
      decide(current, given, caller),
    );
    const { decision } = call.progress;
    if (decision?.requestId !== requestId) throw notAwaitingApproval(call);
    if (decision.fingerprint !== fingerprint || decision.approved !== approved) throw idempotencyMismatch();
    if (!changed) await this.updates.publish(call);
    if (call.status === 'queued') this.wakeup.wake();
    return call;
  }
}
