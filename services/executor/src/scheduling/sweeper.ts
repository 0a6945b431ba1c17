import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Lifecycle } from '#runtime';
import { awaitCallback, expireCallback, shouldAwaitCallback } from '../callbacks/callback-wait';
import type { FailedAttempt } from '../calls/attempt-result';
import { CallChanges } from '../calls/call-changes';
import type { StoredCall } from '../calls/stored-call';
import { expireApproval, finishAttempt } from '../calls/transitions';
import { expireConnectionWait } from '../connections/connection-wait';
import { isNested } from '../nested/nested-call';
import { NestedCalls } from '../nested/nested-calls';
import { Repeats } from '../repeats/repeats';
import { CallSpans } from '../reporting/call-spans';
import { Leases } from '../running/leases';
import { DueCalls } from '../storage/due-calls';
import { policyOf } from '../targets/targets';
import { SchedulerWakeup } from './scheduler-wakeup';

/**
 * No replica can renew a lease while PostgreSQL is down, so an expired lease does not show that its holder died.
 * A replica therefore revokes leases only after it has reached the database for a whole lease without a gap.
 */
export class DatabaseUptime {
  private since = Infinity;
  private last = -Infinity;

  constructor(private readonly leaseMs: number) {}

  recordSuccess(now: number): void {
    if (this.hasGap(now)) this.since = now;
    this.last = now;
  }

  coversLease(now: number): boolean {
    return !this.hasGap(now) && now - this.since >= this.leaseMs;
  }

  /** Leases are renewed four times in their length, so a shorter gap cannot have ended one. */
  private hasGap(now: number): boolean {
    return now - this.last > this.leaseMs / 2;
  }
}

const CALLS_PER_SWEEP = 256;
const EXECUTOR_LOST: FailedAttempt = {
  kind: 'unknown',
  error: {
    code: 'executor_lost',
    message: 'The process that made the attempt stopped before it had an outcome.',
  },
};

/** Ends the attempts of replicas that have died, waits for a person who never came, and callbacks that never came. */
@Injectable()
export class Sweeper implements OnModuleInit {
  private readonly uptime: DatabaseUptime;

  constructor(
    private readonly dueCalls: DueCalls,
    private readonly leases: Leases,
    private readonly changes: CallChanges,
    private readonly nested: NestedCalls,
    private readonly repeats: Repeats,
    private readonly spans: CallSpans,
    private readonly wakeup: SchedulerWakeup,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {
    this.uptime = new DatabaseUptime(config.leaseMs);
  }

  onModuleInit(): void {
    const { leaseMs, sweepMs } = this.config;
    const job = this.lifecycle.every('expired calls', Math.min(sweepMs, leaseMs / 6), () => this.sweep());
    this.dueCalls.on('room', () => job.wake());
  }

  private async sweep(): Promise<boolean> {
    const revokeLeases = this.uptime.coversLease(performance.now());
    const calls = await this.dueCalls.claimExpired(revokeLeases, this.leases.held(), CALLS_PER_SWEEP);
    this.uptime.recordSuccess(performance.now());
    for (const { call, release } of calls) this.lifecycle.track(this.expire(call).finally(release));
    return calls.length === CALLS_PER_SWEEP;
  }

  private expire(due: StoredCall): Promise<unknown> {
    if (due.status === 'running') return this.recover(due);
    return this.changes.apply(due, (call) => expireApproval(call) ?? expireConnectionWait(call, due));
  }

  private async recover(revoked: StoredCall): Promise<void> {
    if (revoked.spec.repeatOf) return void (await this.repeats.follow(revoked));
    if (isNested(revoked)) return this.nested.follow(revoked);
    if (shouldAwaitCallback(revoked, EXECUTOR_LOST)) return this.awaitOrExpire(revoked);
    // Any other running call has no lease only between its revocation and this write.
    const { call, changed } = await this.changes.apply(revoked, (current) =>
      current.status === 'running' && !current.lease
        ? finishAttempt(current, EXECUTOR_LOST, policyOf(current))
        : undefined,
    );
    if (!changed) return;
    this.spans.recordAttempt(revoked, EXECUTOR_LOST);
    if (call.status === 'queued') this.wakeup.wakeIn(call.dueInMs);
  }

  /** A call that was already waiting when it came due has reached its deadline. */
  private async awaitOrExpire(due: StoredCall): Promise<void> {
    const startWaiting = (call: StoredCall): StoredCall | undefined =>
      call.status === 'running' && !call.lease && !call.progress.callbackWait
        ? awaitCallback(call)
        : undefined;
    await this.changes.apply(due, due.progress.callbackWait ? expireCallback : startWaiting);
  }
}
