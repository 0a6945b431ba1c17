import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Config } from '#config';
import { ToolbusError } from '#contracts';

/** Requests may queue this long. A queue that lasts longer means overload, so later requests are refused quickly. */
const BURST_WAIT_MS = 2000;
const OVERLOAD_WAIT_MS = 50;
/** A key counts as overloaded for this long after a refusal, because refusals alone can empty its queue. */
const RECOVERY_MS = 1000;
/** A slot is freed after this long, so that requests to a service that is down do not block all others. */
const LONGEST_HOLD_MS = 1000;
/** A pause ends after this long, so that a flood of connections cannot stop all work. */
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
 * this admits as much as they can finish, and refuses the rest before it has cost anything.
 */
@Injectable()
export class AdmissionQueue {
  /** One queue for each API key, by its digest. They are served round-robin, so one key's flood delays only itself. */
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

  /** Admits nothing for a moment, so that the process can catch up with something else. */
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
      // Moves the key to the end of the map, which gives round-robin order.
      this.queues.delete(key);
      this.queues.set(key, queue);
      const [admit] = queue.waiting;
      admit?.();
    }
  }
}
