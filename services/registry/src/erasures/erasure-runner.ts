import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { CHANGE_KINDS, type DataOwner } from '#contracts';
import { Lifecycle } from '#runtime';
import { Metrics } from '#telemetry';
import { type ClaimedErasure, ErasureQueue } from './erasure-queue';
import { ErasureSteps } from './erasure-steps';

/** On one replica. It leaves the services most of their connections for other work. */
const MAX_RUNNING = 6;
/** So that a tenant that erases many users does not hold up the others. */
const MAX_PER_TENANT = 4;
/** Within the time that the gateway waits for a reply. */
const WAIT_MS = 5000;
const POLL_MS = 50;
const PAUSE_MS = { shortest: 25, longest: 500, afterFailure: 1000 };

/** Drives erasures to their end, whichever replica recorded them. */
@Injectable()
export class ErasureRunner implements OnModuleInit {
  /** The tenant of each, by its id. */
  private readonly running = new Map<string, string>();
  private job?: { wake(): void };

  constructor(
    private readonly queue: ErasureQueue,
    private readonly steps: ErasureSteps,
    private readonly lifecycle: Lifecycle,
    private readonly metrics: Metrics,
    private readonly config: Config,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.job = this.lifecycle.every('run erasures', this.config.sweepMs, () => this.startNext());
    this.metrics.readAtScrape('erasures', () => this.queue.backlog());
  }

  /** Gives a recorded erasure a few seconds, and resolves to whether it has finished. */
  async waitFor(owner: DataOwner): Promise<boolean> {
    this.job?.wake();
    const deadline = performance.now() + WAIT_MS;
    while (await this.queue.isOpen(owner)) {
      if (performance.now() > deadline || this.lifecycle.draining) return false;
      await sleep(POLL_MS);
    }
    return true;
  }

  /** Resolves to whether it has started one. */
  private async startNext(): Promise<boolean> {
    if (this.running.size === MAX_RUNNING) return false;
    const served = [...this.running.values()];
    const tenants = served.filter((id) => served.filter((other) => other === id).length === MAX_PER_TENANT);
    const erasure = await this.queue.claim({ ids: [...this.running.keys()], tenants });
    if (!erasure) return false;
    this.running.set(erasure.id, erasure.owner.tenant_id);
    this.lifecycle.track(
      this.run(erasure).finally(() => {
        this.running.delete(erasure.id);
        this.job?.wake();
      }),
    );
    return true;
  }

  private async run(erasure: ClaimedErasure): Promise<void> {
    // A missed renewal at worst has a step done twice, which is harmless.
    const renewal = setInterval(
      () => void this.queue.renew(erasure).catch(() => undefined),
      this.config.leaseMs / 3,
    );
    try {
      await this.advance(erasure);
    } catch (error) {
      await this.pause(erasure, PAUSE_MS.afterFailure);
      throw error;
    } finally {
      clearInterval(renewal);
    }
  }

  /** Goes on until a step has more to do. It then gives up its place, so that a long erasure holds up no other. */
  private async advance(erasure: ClaimedErasure): Promise<void> {
    const step = this.steps.at(erasure.step);
    if (!step) {
      await this.queue.finish(erasure);
      return CHANGE_KINDS.forEach((kind) => this.bus.hint(erasure.owner.tenant_id, kind));
    }
    if (this.lifecycle.draining || !(await step(erasure.owner))) {
      // One that has taken long is probably waiting for something, such as a call in flight.
      return this.pause(erasure, Math.min(PAUSE_MS.shortest + erasure.age_ms / 100, PAUSE_MS.longest));
    }
    const next = await this.queue.endStep(erasure);
    if (next) await this.advance(next);
  }

  private async pause(erasure: ClaimedErasure, ms: number): Promise<void> {
    await this.queue.release(erasure, ms);
    setTimeout(() => this.job?.wake(), ms + 1).unref();
  }
}
