import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { hasCallEnded, hasCode, notFound } from '#contracts';
import { missingCallbackResult } from '../callbacks/callback-wait';
import { withWaitTimed } from '../insights/waits';
import { CallMetrics } from '../reporting/call-metrics';
import { CallSpans } from '../reporting/call-spans';
import { CallUpdates } from '../reporting/call-updates';
import { CallReader } from '../storage/call-reader';
import { CallWriter } from '../storage/call-writer';
import { waitsForPerson } from './pending-calls';
import { isTestCall, type StoredCall, type Transition } from './stored-call';

export interface Changed {
  /** The current state, whichever replica wrote it. */
  call: StoredCall;
  changed: boolean;
}

/**
 * Every change of a call goes through here. A write that meets a newer revision reads it and tries again.
 * Emits `keyHolderChanged` for a change that the call's repeats must follow.
 */
@Injectable()
export class CallChanges extends EventEmitter<{ keyHolderChanged: [StoredCall] }> {
  constructor(
    private readonly writer: CallWriter,
    private readonly reader: CallReader,
    private readonly updates: CallUpdates,
    private readonly spans: CallSpans,
    private readonly metrics: CallMetrics,
  ) {
    super();
  }

  /**
   * Stores a new call. If its id is taken, nothing changes and the earlier call is given. Throws `KeyTaken`,
   * and `not_found` where that call has been erased or another is already the retry that this one would be.
   */
  async create(call: StoredCall): Promise<Changed> {
    const stored = await this.writer.insert(call);
    if (!stored) return { call: await this.current(call), changed: false };
    await this.report(undefined, stored);
    return { call: stored, changed: true };
  }

  async apply(seen: StoredCall, transition: Transition): Promise<Changed> {
    for (let call = seen; ; call = await this.current(call)) {
      const next = transition(call);
      if (!next) return { call, changed: false };
      const stored = await this.writer.update(call, withWaitTimed(call, next));
      if (!stored) continue;
      await this.report(call, stored);
      return { call: stored, changed: true };
    }
  }

  /** Gives the number that have changed. A call that has been erased meanwhile is passed over. */
  async applyToEach(calls: StoredCall[], transition: Transition): Promise<number> {
    const hasChanged = async (call: StoredCall): Promise<boolean> => {
      try {
        return (await this.apply(call, transition)).changed;
      } catch (error) {
        if (hasCode(error, 'not_found')) return false;
        throw error;
      }
    };
    return (await Promise.all(calls.map(hasChanged))).filter(Boolean).length;
  }

  private async current({ tenantId, id }: StoredCall): Promise<StoredCall> {
    const call = await this.reader.find(tenantId, id);
    if (!call) throw notFound('call', id);
    return call;
  }

  private async report(before: StoredCall | undefined, call: StoredCall): Promise<void> {
    this.updates.hint(call);
    // Only a resolution changes a call that has ended, and nobody waits for that.
    if (before && hasCallEnded(before.status)) return;
    if (!isTestCall(call)) this.metrics.record(before, call);
    this.spans.recordChange(before, call);
    if (call.progress.cancelRequested) this.updates.signalWorkerAttempt(call);
    const ended = hasCallEnded(call.status);
    const { callbackWait, callbackDigest } = call.progress;
    if (ended && callbackWait && !callbackDigest && before?.status === 'running')
      this.spans.recordAttempt(before, missingCallbackResult(call), callbackWait.traceparent);
    const hasWaited = before !== undefined && waitsForPerson(before);
    if (!ended && !hasWaited && !waitsForPerson(call)) return;
    const mayHaveRepeats = (call.spec.once ?? call.spec.retryOf) && !call.spec.repeatOf;
    if (before && mayHaveRepeats) this.emit('keyHolderChanged', call);
    await this.updates.publish(call, { retry: hasWaited });
  }
}
