import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { isOutage, newId } from '#contracts';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { MonthlyBudget } from '../admission/monthly-budget';
import { withRefusedParameters } from '../admission/refused-parameters';
import { CallChanges, type Changed } from '../calls/call-changes';
import type { StoredCall } from '../calls/stored-call';
import { end, enqueue, isStillQueued, startAttempt, undoAttempt, withProgress } from '../calls/transitions';
import { meetObstacle } from '../connections/connection-wait';
import { isNested } from '../nested/nested-call';
import { NestedCalls } from '../nested/nested-calls';
import { SchedulerWakeup } from '../scheduling/scheduler-wakeup';
import { Slots } from '../scheduling/slots';
import { queueOf } from '../scheduling/tool-queue';
import { CallReader } from '../storage/call-reader';
import { policyOf } from '../targets/targets';
import { AttemptPreparer, type PreparedAttempt } from './attempt-preparer';
import { AttemptRunner } from './attempt-runner';

const FIRST_PAUSE_MS = 200;

/** Records an attempt, and only then has it sent. */
@Injectable()
export class AttemptStarter {
  constructor(
    private readonly preparer: AttemptPreparer,
    private readonly budget: MonthlyBudget,
    private readonly changes: CallChanges,
    private readonly reader: CallReader,
    private readonly runner: AttemptRunner,
    private readonly nested: NestedCalls,
    private readonly slots: Slots,
    private readonly wakeup: SchedulerWakeup,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  /** Takes a queued call, and the slot held for it. One that needs budget must be stored. Resolves once it has committed. */
  async start(queued: StoredCall): Promise<Changed> {
    const lease = newId();
    let attempt: PreparedAttempt | undefined;
    let running = false;
    try {
      if (isNested(queued)) return await this.startNested(queued);
      // Preparing comes before recording, so that its failure uses no attempt and cannot end as `unknown`.
      const prepared = await this.preparer.prepare(queued);
      if (prepared.type === 'failed')
        return await this.write(queued, (call) =>
          end(withRefusedParameters(call, prepared.problems), 'failed', prepared.failure, prepared.output),
        );
      if (prepared.type === 'no_token')
        return await this.putOff(queued, (call) => meetObstacle(call, prepared.obstacle));
      if (prepared.type === 'outage') return await this.requeue(queued, this.config.sweepMs);
      if (prepared.type === 'no_memory') return await this.requeue(queued, 0);

      attempt = prepared.attempt;
      // Reserving comes after preparing, so that a call which waits for a connection holds no budget.
      const { call, reserved } = await this.budget.reserve(queued);
      if (!reserved) return { call, changed: true };
      const askedAt = performance.now();
      const written = await this.recordAttempt(queued, lease, attempt);
      running = written.call.lease === lease;
      if (running) this.lifecycle.track(this.runner.run(written.call, lease, attempt, askedAt));
      return written;
    } finally {
      if (!running) attempt?.release();
      if (!running) this.slots.release(queueOf(queued));
    }
  }

  private requeue(queued: StoredCall, dueInMs: number): Promise<Changed> {
    return this.putOff(queued, (call) => enqueue(call, dueInMs));
  }

  private async putOff(queued: StoredCall, next: (call: StoredCall) => StoredCall): Promise<Changed> {
    const written = await this.write(queued, next);
    if (written.call.status === 'queued') this.wakeup.wakeIn(written.call.dueInMs);
    return written;
  }

  private async startNested(queued: StoredCall): Promise<Changed> {
    const budgeted = await this.budget.reserve(queued);
    if (!budgeted.reserved) return { call: budgeted.call, changed: true };
    const written = await this.write(queued, (call) => startAttempt(call, undefined, this.config.leaseMs));
    if (written.call.status === 'running') this.lifecycle.track(this.nested.follow(written.call));
    return written;
  }

  private write(seen: StoredCall, next: (call: StoredCall) => StoredCall): Promise<Changed> {
    if (seen.revision === 0) return this.changes.create(next(seen));
    return this.changes.apply(seen, (call) => (isStillQueued(call, seen) ? next(call) : undefined));
  }

  private async recordAttempt(
    queued: StoredCall,
    lease: string,
    { secretsSnapshot }: PreparedAttempt,
  ): Promise<Changed> {
    try {
      return await this.write(queued, (call) =>
        startAttempt(
          secretsSnapshot ? withProgress(call, { secretsSnapshot }) : call,
          lease,
          this.config.leaseMs,
        ),
      );
    } catch (error) {
      if (isOutage(error)) this.lifecycle.track(this.undoIfRecorded(queued, lease));
      throw error;
    }
  }

  /**
   * A write that met an outage may have committed, or may yet. Nothing was sent, which only this replica knows,
   * so it watches for the attempt and undoes it before a sweeper marks it `unknown`.
   */
  private async undoIfRecorded({ tenantId, id, revision }: StoredCall, lease: string): Promise<void> {
    const { stopping } = this.lifecycle;
    for (let pauseMs = FIRST_PAUSE_MS; pauseMs < this.config.leaseMs * 2; pauseMs *= 2) {
      const settled = await retryDuringOutage(stopping, async () => {
        const found = await this.reader.find(tenantId, id);
        if (!found || found.revision === revision) return false;
        await this.changes.apply(found, (call) =>
          call.lease === lease ? undoAttempt(call, policyOf(call)) : undefined,
        );
        return true;
      });
      if (settled) return this.wakeup.wake();
      if (this.lifecycle.draining) return;
      await sleep(pauseMs);
    }
  }
}
