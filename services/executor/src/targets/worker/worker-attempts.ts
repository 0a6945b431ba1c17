import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import { Config } from '#config';
import {
  isOutage,
  WorkerAttemptUpdate,
  WorkerCalled,
  workerKey,
  WorkerSignal,
  WorkerWanted,
} from '#contracts';
import type { WorkerAbort, WorkerCall } from '#contracts';
import { Lifecycle } from '#runtime';
import { CLOSED_ELSEWHERE } from '../../calls/attempt-result';
import { type StoredCall, toolOf } from '../../calls/stored-call';
import { CallReader } from '../../storage/call-reader';
import type { SendOutcome as Outcome, WorkerOrder } from '../target';
import { AttemptUpdates } from './attempt-updates';
import { NO_WORKER, STOPPED, timedOut, WORKER_LOST } from './worker';
import { type Candidate, WorkerBalancer } from './worker-balancer';

const PROBES_PER_LEASE = 6;
const ASK_AGAIN_MS = 100;
/** How long the other workers get to answer once the first has. */
const GATHER_MS = 25;

interface Attempt {
  tenantId: string;
  call: WorkerCall;
  updates: AttemptUpdates;
}

/** Gives a recorded attempt to one worker and watches it. `WorkerResultsController`, on any replica, takes the answer. */
@Injectable()
export class WorkerAttempts {
  private readonly balancer = new WorkerBalancer();
  /** How many workers answered for a tool last time, so that a call need not wait for more. */
  private readonly workerCounts = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly bus: Bus,
    private readonly reader: CallReader,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  async run(
    { id, tenantId, conversationId, spec, progress }: StoredCall,
    { group, ...order }: WorkerOrder,
    details: Pick<WorkerCall, 'token' | 'traceparent' | 'timeout_ms'>,
  ): Promise<Outcome> {
    const call: WorkerCall = {
      id,
      attempt: progress.attempts.length,
      tool: toolOf({ id, spec }).name,
      conversation_id: conversationId,
      user: progress.context.user,
      idempotency_key: spec.idempotencyKey,
      ...order,
      ...details,
    };
    const updates = new AttemptUpdates(this.lifecycle.stopping);
    const attempt = { tenantId, call, updates };
    const groupKey = workerKey(tenantId, group);
    const queue = `${groupKey}/${call.tool}`;
    const stopListening = this.bus.listen(WorkerAttemptUpdate, call.token, (update) =>
      updates.receive(update),
    );
    try {
      // A worker that is reconnecting gets a moment to do so.
      const searchEnd = performance.now() + Math.min(call.timeout_ms, this.config.leaseMs / 3);
      for (let isFirst = true; isFirst || performance.now() < searchEnd; isFirst = false) {
        await this.askWhoIsFree(attempt, groupKey, this.workerCounts.get(queue) ?? Infinity);
        // The search takes time, in which the call may have been cancelled or given up.
        const state = isFirst && !updates.hasChanged ? 'wanted' : await this.stateOf(attempt);
        if (state === 'closed') return CLOSED_ELSEWHERE;
        if (state === 'cancelled' || this.lifecycle.stopping.aborted) break;
        const chosen = this.balancer.take([...updates.free.values()]);
        if (!chosen) continue;
        const outcome = await this.runOn(chosen, attempt).finally(() => this.balancer.release(chosen));
        if (outcome) return outcome;
      }
      return NO_WORKER;
    } finally {
      stopListening();
      this.workerCounts.set(queue, updates.free.size || undefined);
    }
  }

  private async askWhoIsFree({ call, updates }: Attempt, groupKey: string, expected: number): Promise<void> {
    updates.free.clear();
    this.bus.broadcast(WorkerWanted, groupKey, { token: call.token, tool: call.tool, user: call.user });
    await updates.until(() => updates.free.size > 0, ASK_AGAIN_MS);
    await updates.until(() => updates.free.size >= expected, GATHER_MS);
  }

  /** Gives nothing where the call is known not to have reached the worker. */
  private async runOn(chosen: Candidate, attempt: Attempt): Promise<Outcome | undefined> {
    const { tenantId, call, updates } = attempt;
    const { id, token } = call;
    const worker = workerKey(tenantId, chosen.worker);
    const abort = (reason: WorkerAbort['reason'], outcome?: Outcome): Outcome | undefined => {
      this.bus.broadcast(WorkerSignal, worker, { type: 'abort', abort: { id, token, reason } });
      return outcome;
    };
    const isUndelivered = (): boolean => updates.closedStreams.has(chosen.stream);
    const deadline = performance.now() + call.timeout_ms;
    this.bus.broadcast(WorkerCalled, workerKey(tenantId, chosen.stream), call);

    // Missed probes are counted, not timed, so that a pause of this process does not make the worker seem lost.
    for (let missed = 0; missed <= PROBES_PER_LEASE;) {
      const pauseMs = Math.min(this.config.leaseMs / PROBES_PER_LEASE, deadline - performance.now());
      await updates.until(() => updates.hasChanged || isUndelivered(), Math.max(0, pauseMs));
      if (isUndelivered()) return undefined;
      const state = await this.stateOf(attempt);
      if (state === 'closed') return CLOSED_ELSEWHERE;
      if (this.lifecycle.stopping.aborted) return abort('abandoned', STOPPED);
      if (performance.now() >= deadline) {
        this.balancer.markTimedOut(chosen);
        return abort('timeout', timedOut(call.timeout_ms));
      }
      // A cancelled attempt still ends with its true outcome, so the wait goes on.
      if (state === 'cancelled') abort('cancelled');
      // Probes that are missed while this process is cut off do not count either.
      missed = updates.isPresent || (missed > 0 && !(await this.lifecycle.isReady())) ? 0 : missed + 1;
      updates.isPresent = false;
      this.bus.broadcast(WorkerSignal, worker, { type: 'probe', token });
    }
    return abort('abandoned', WORKER_LOST);
  }

  private async stateOf({ tenantId, call, updates }: Attempt): Promise<'wanted' | 'cancelled' | 'closed'> {
    updates.hasChanged = false;
    try {
      const progress = await this.reader.progressUnder(tenantId, call.id, call.token);
      if (!progress) return 'closed';
      return progress.cancelRequested ? 'cancelled' : 'wanted';
    } catch (error) {
      if (isOutage(error)) return 'wanted';
      throw error;
    }
  }
}
