import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { Lifecycle } from '#runtime';
import { ScheduleStarter } from './schedule-starter';
import { type Claim, ScheduleTimers } from './schedule-timers';

/** How soon a replica learns of a schedule that has just been saved. It wakes on time for those that it knows of. */
const POLL_MS = 500;
/** Batches under way on one replica, in all and for one tenant. */
const MAX_BATCHES = 8;
const MAX_PER_TENANT = 2;

/** Starts the work of schedules as they fall due. */
@Injectable()
export class ScheduleRunner implements OnModuleInit {
  private readonly running = new Set<Claim>();
  private job?: { wake(): void };
  private alarm?: NodeJS.Timeout;

  constructor(
    private readonly timers: ScheduleTimers,
    private readonly starter: ScheduleStarter,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    this.job = this.lifecycle.every('run schedules', POLL_MS, () => this.claimDue());
  }

  /** Resolves to whether it has claimed any. */
  private async claimDue(): Promise<boolean> {
    if (this.running.size === MAX_BATCHES) return false;
    const served = [...this.running].map(({ tenant_id }) => tenant_id);
    const full = served.filter((id) => served.filter((other) => other === id).length === MAX_PER_TENANT);
    const { tenants, nextInMs } = await this.timers.lookAhead(full, MAX_BATCHES - this.running.size);
    clearTimeout(this.alarm);
    if (nextInMs !== null && nextInMs < POLL_MS)
      this.alarm = setTimeout(() => this.job?.wake(), Math.ceil(nextInMs)).unref();

    let hasClaimed = false;
    for (const tenant of tenants) {
      const claim = await this.timers.claim(tenant);
      if (claim) this.lifecycle.track(this.run(claim));
      hasClaimed ||= claim !== undefined;
    }
    return hasClaimed;
  }

  /** After a failure the lease runs out, and the same runs are claimed again. */
  private async run(claim: Claim): Promise<void> {
    this.running.add(claim);
    // A missed renewal at worst has a request sent twice, which is harmless.
    const renewal = setInterval(
      () => void this.timers.renew(claim).catch(() => undefined),
      this.config.leaseMs / 3,
    );
    try {
      await this.timers.release(claim, await this.starter.startAll(claim));
      this.bus.hint(claim.tenant_id, 'schedules');
    } finally {
      clearInterval(renewal);
      this.running.delete(claim);
      this.job?.wake();
    }
  }
}
