import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { CallChanged, CallSettled, hasCallEnded, WorkerAttemptUpdate } from '#contracts';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log, withTraceparent } from '#telemetry';
import { waitsForPerson } from '../calls/pending-calls';
import type { StoredCall } from '../calls/stored-call';
import { toRecord } from './call-views';

/** Publishes a call's state to the conversation or the client that waits for it. */
@Injectable()
export class CallUpdates {
  constructor(
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  /**
   * Never fails: the change has committed, and a service that misses it asks again on a timer. That timer is slow
   * while a call waits for a person, so the update that ends such a wait sets `retry`, and outlasts an outage.
   */
  async publish(call: StoredCall, { retry = false } = {}): Promise<void> {
    const send = (): Promise<void> => withTraceparent(call.spec.traceparent, () => this.send(call));
    try {
      await send();
    } catch (error) {
      this.log.warn(
        { call_id: call.id, reason: (error as Error).message },
        'Could not publish a call update',
      );
      if (retry) retryDuringOutage(this.lifecycle.stopping, send).catch(() => undefined);
    }
  }

  hint({ tenantId }: StoredCall): void {
    this.bus.hint(tenantId, 'calls');
  }

  /** Makes the replica that waits for the call's worker, if there is one, read the call again. */
  signalWorkerAttempt({ lease }: StoredCall): void {
    if (lease) this.bus.broadcast(WorkerAttemptUpdate, lease, { type: 'changed' });
  }

  private async send(call: StoredCall): Promise<void> {
    if (call.spec.turnId) await this.bus.publish(CallChanged, toRecord(call));
    else if (hasCallEnded(call.status) || waitsForPerson(call)) {
      this.bus.broadcast(CallSettled, call.id, toRecord(call));
    }
  }
}
