import { Injectable } from '@nestjs/common';
import { idempotencyMismatch, type PayloadOf, type RejectCall, ToolbusError } from '#contracts';
import { decide } from '../calls/approval';
import { CallChanges } from '../calls/call-changes';
import type { StoredCall } from '../calls/stored-call';
import { Announcer } from '../reporting/announcer';
import { Alarm } from '../scheduling/alarm';
import { CallReader } from '../storage/call-reader';

function tooLate({ status, progress: { decision, error } }: StoredCall): ToolbusError {
  let reason = `it is ${status}`;
  if (decision) reason = `it has already been ${decision.approved ? 'approved' : 'rejected'}`;
  else if (error?.code === 'approval_expired') reason = 'the time to decide has passed';
  return new ToolbusError('conflict', `The call does not await approval: ${reason}.`);
}

/** Approves and rejects calls. The first decision stands. */
@Injectable()
export class Decisions {
  constructor(
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly announcer: Announcer,
    private readonly alarm: Alarm,
  ) {}

  async record(request: PayloadOf<typeof RejectCall>, approved: boolean): Promise<StoredCall> {
    const { request_id: requestId, fingerprint, caller, params, body } = request;
    const { call, changed } = await this.changes.apply(
      await this.reader.get(caller.tenant_id, params.id),
      (current) => decide(current, { approved, requestId, fingerprint }, caller, body.reason),
    );
    const { decision } = call.progress;
    if (decision?.requestId !== requestId) throw tooLate(call);
    if (decision.fingerprint !== fingerprint || decision.approved !== approved) throw idempotencyMismatch();
    if (!changed) await this.announcer.announce(call);
    if (call.status === 'queued') this.alarm.setFor();
    return call;
  }
}
