import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { hasCallEnded, TOOL_DEFAULTS } from '#contracts';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log } from '#telemetry';
import { awaitCallback, shouldAwaitCallback } from '../callbacks/callback-wait';
import { type AttemptResult, CLOSED_ELSEWHERE } from '../calls/attempt-result';
import { CallChanges } from '../calls/call-changes';
import { mustNotSend } from '../calls/retry-policy';
import { type StoredCall, toolOf, userOf } from '../calls/stored-call';
import { finishAttempt } from '../calls/transitions';
import { digestsOf, finishUnauthorized, isUnauthorized, type Tokens } from '../connections/token-rejection';
import { attemptTraceparent, CallSpans } from '../reporting/call-spans';
import { CallUpdates } from '../reporting/call-updates';
import { Circuits } from '../scheduling/circuits';
import { SchedulerWakeup } from '../scheduling/scheduler-wakeup';
import { Slots } from '../scheduling/slots';
import { queueOf } from '../scheduling/tool-queue';
import { policyOf } from '../targets/targets';
import { WorkerAttempts } from '../targets/worker/worker-attempts';
import type { PreparedAttempt } from './attempt-preparer';
import { Leases } from './leases';
import { type AttemptHttp, ReplyMemory } from './reply-memory';

/** Makes an attempt that has been recorded, under its lease, and records how it ended. */
@Injectable()
export class AttemptRunner {
  constructor(
    private readonly changes: CallChanges,
    private readonly leases: Leases,
    private readonly slots: Slots,
    private readonly circuits: Circuits,
    private readonly wakeup: SchedulerWakeup,
    private readonly updates: CallUpdates,
    private readonly spans: CallSpans,
    private readonly replies: ReplyMemory,
    private readonly workers: WorkerAttempts,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Releases the call's slot and memory. `askedAt` is a moment, by `performance.now()`, before the lease began. */
  async run(call: StoredCall, lease: string, prepared: PreparedAttempt, askedAt: number): Promise<void> {
    this.leases.hold(lease, call.id);
    const http = this.replies.forAttempt(queueOf(call));
    try {
      const result = await this.attempt(call, lease, prepared, http, askedAt).finally(() =>
        this.slots.release(queueOf(call)),
      );
      if (result) await this.record(call, lease, result, prepared.tokens);
    } finally {
      this.leases.drop(lease);
      http.release();
      prepared.release();
    }
  }

  private async attempt(
    call: StoredCall,
    lease: string,
    prepared: PreparedAttempt,
    { sendHttp, egress, onBodyProgress }: AttemptHttp,
    askedAt: number,
  ): Promise<AttemptResult | undefined> {
    const { stopping } = this.lifecycle;
    // If this process was paused, the call may have been reported as `unknown`, and must not take effect now.
    const mayHaveLapsed = performance.now() - askedAt > this.config.leaseMs / 2;
    if (mayHaveLapsed && !(await retryDuringOutage(stopping, () => this.leases.confirm(lease, call.id)))) {
      return undefined;
    }
    const traceparent = attemptTraceparent(call, lease);
    const timeoutMs = toolOf(call).timeout_ms ?? TOOL_DEFAULTS.timeout_ms;
    const result = await prepared.run(
      mustNotSend(policyOf(call), call.progress.attempts) ? 'lookUp' : 'send',
      {
        sendHttp,
        egress,
        onBodyProgress,
        runOnWorker: (order) =>
          this.workers.run(call, order, { token: lease, traceparent, timeout_ms: timeoutMs }),
        traceparent,
        timeoutMs,
        signal: stopping,
      },
    );
    if (result === CLOSED_ELSEWHERE) return void this.circuits.close(queueOf(call));
    this.circuits.record(queueOf(call), result, prepared.tokens && userOf(call));
    if (!shouldAwaitCallback(call, result)) this.spans.recordAttempt(call, result, traceparent);
    return result;
  }

  private async record(
    running: StoredCall,
    lease: string,
    result: AttemptResult,
    tokens?: Tokens,
  ): Promise<void> {
    const next = (current: StoredCall): StoredCall => {
      if (shouldAwaitCallback(running, result))
        return awaitCallback(current, attemptTraceparent(running, lease));
      return tokens && isUnauthorized(result)
        ? finishUnauthorized(current, result, digestsOf(tokens), policyOf(current))
        : finishAttempt(current, result, policyOf(current));
    };
    // The outcome exists only in this process, so it waits for the database however long that takes.
    const { call, changed } = await retryDuringOutage(this.lifecycle.stopping, () =>
      this.changes.apply(running, (current) => (current.lease === lease ? next(current) : undefined)),
    );
    if (call.status === 'queued') this.wakeup.wakeIn(call.dueInMs);
    if (changed || call.progress.callbackDigest) return;
    // Either the lease was lost, or an earlier try committed but lost its reply, and so published no update.
    const fields = { call_id: call.id, outcome: result.kind, status: call.status };
    this.log.warn(fields, 'An attempt had already been closed when its outcome was written');
    if (hasCallEnded(call.status)) await this.updates.publish(call);
  }
}
