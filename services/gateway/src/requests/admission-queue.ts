import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Config } from '#config';
import { ToolbusError } from '#contracts';

/** A burst may wait this long. A queue that has stood for longer is no burst, and is cut short. */
const BURST_WAIT_MS = 2000;
const OVERLOAD_WAIT_MS = 50;
/** Refusals can empty a queue, which must not make what follows a new burst. */
const RECOVERY_MS = 1000;
/** A request that waits out another service's outage must not keep the rest out. */
const LONGEST_HOLD_MS = 1000;
/** So that no flood of connections can keep all work out. */
const LONGEST_PAUSE_MS = 1000;
const MAX_WAITING = 10_000;

/** Frees a slot. A second call does nothing. */
export type Release = () => void;

interface Queue {
  burstEndsAt: number;
  waiting: Set<() => void>;
}

/**
 * Bounds the requests whose work is being accepted at once. Accepting slows down with the services behind it, so
 * this lets in as much as they can finish, and refuses the rest before it has cost anything.
 */
@Injectable()
export class AdmissionQueue {
  /** By the digest of an API key. They take turns, so that a flood is refused at its own expense. */
  private readonly queues = new Map<string, Queue>();
  private readonly lastRefusals = new LRUCache<string, number>({ max: MAX_WAITING });
  private readonly overloaded = new ToolbusError(
    'unavailable',
    'Toolbus has more new work than it can take, and did not start this. Try again shortly.',
    { retry_after_ms: 1000 },
  );
  private free: number;
  private waiting = 0;
  private pause?: NodeJS.Timeout;

  constructor(config: Config) {
    this.free = config.acceptConcurrency;
  }

  async acquire(key: string): Promise<Release> {
    if (this.free > 0 && !this.pause) this.free--;
    else await this.waitForSlot(hash('sha256', key));
    let isReleased = false;
    const release = (): void => {
      if (isReleased) return;
      isReleased = true;
      clearTimeout(timer);
      this.free++;
      this.admitWaiting();
    };
    const timer = setTimeout(release, LONGEST_HOLD_MS).unref();
    return release;
  }

  /** Lets nothing in for a moment, so that the process can catch up with something else. */
  setPaused(isPaused: boolean): void {
    clearTimeout(this.pause);
    this.pause = isPaused ? setTimeout(() => this.setPaused(false), LONGEST_PAUSE_MS).unref() : undefined;
    this.admitWaiting();
  }

  private waitForSlot(key: string): Promise<void> {
    if (this.waiting >= MAX_WAITING) return Promise.reject(this.overloaded);
    const now = performance.now();
    const hasRecovered = now - (this.lastRefusals.get(key) ?? -Infinity) > RECOVERY_MS;
    const queue = this.queues.get(key) ?? {
      burstEndsAt: hasRecovered ? now + BURST_WAIT_MS : now,
      waiting: new Set(),
    };
    this.queues.set(key, queue);
    this.waiting++;
    return new Promise((resolve, reject) => {
      const dequeue = (): void => {
        this.waiting--;
        clearTimeout(timer);
        queue.waiting.delete(admit);
        if (queue.waiting.size === 0) this.queues.delete(key);
      };
      const admit = (): void => {
        dequeue();
        resolve();
      };
      const refuse = (): void => {
        dequeue();
        this.lastRefusals.set(key, performance.now());
        reject(this.overloaded);
      };
      const timer = setTimeout(refuse, Math.max(queue.burstEndsAt - now, OVERLOAD_WAIT_MS));
      queue.waiting.add(admit);
    });
  }

  private admitWaiting(): void {
    for (const [key, queue] of this.queues) {
      if (this.free === 0 || this.pause) return;
      this.free--;
      // Set again, it comes up again after the other keys.
      this.queues.delete(key);
      this.queues.set(key, queue);
      const [admit] = queue.waiting;
      admit?.();
    }
  }
}
