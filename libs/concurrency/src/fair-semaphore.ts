interface Limits {
  total: number;
  perTenant: number;
}

interface Waiter {
  bytes: number;
  settle(isAdmitted: boolean): void;
}

/** Counts bytes. It admits tenants round robin, and each tenant's work in order. Work above a limit runs alone. */
export class FairSemaphore {
  private readonly running = new BytesByTenant();
  /** The first tenant is the next to be served. */
  private readonly queues = new Map<string, Set<Waiter>>();

  constructor(private readonly limits: Limits) {}

  /** Gives false, and holds nothing, if the signal aborts first. */
  acquire(tenant: string, bytes: number, signal?: AbortSignal): Promise<boolean> {
    if (signal?.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const queue = this.queues.get(tenant) ?? new Set();
      const giveUp = (): void => {
        queue.delete(waiter);
        resolve(false);
        this.admitWaiting();
      };
      const settle = (isAdmitted: boolean): void => {
        signal?.removeEventListener('abort', giveUp);
        resolve(isAdmitted);
      };
      const waiter = { bytes, settle };
      signal?.addEventListener('abort', giveUp);
      this.queues.set(tenant, queue.add(waiter));
      this.admitWaiting();
    });
  }

  release(tenant: string, bytes: number): void {
    this.running.add(tenant, -bytes);
    this.admitWaiting();
  }

  /** For a semaphore whose waiters are never rejected. */
  async run<T>(tenant: string, bytes: number, work: () => Promise<T>): Promise<T> {
    await this.acquire(tenant, bytes);
    try {
      return await work();
    } finally {
      this.release(tenant, bytes);
    }
  }

  rejectWaiting(): void {
    for (const queue of this.queues.values()) for (const waiter of queue) waiter.settle(false);
    this.queues.clear();
  }

  private admitWaiting(): void {
    const { queues, running } = this;
    // A tenant that is served moves to the end of the map, where this loop meets it again.
    for (const [tenant, queue] of queues) {
      const [next] = queue;
      if (!next) {
        queues.delete(tenant);
        continue;
      }
      if (!fits(running.of(tenant), next.bytes, this.limits.perTenant)) continue;
      if (!fits(running.total, next.bytes, this.limits.total)) return;
      queue.delete(next);
      queues.delete(tenant);
      if (queue.size > 0) queues.set(tenant, queue);
      running.add(tenant, next.bytes);
      next.settle(true);
    }
  }
}

export class BytesByTenant {
  total = 0;
  private readonly bytes = new Map<string, number>();

  of(tenant: string): number {
    return this.bytes.get(tenant) ?? 0;
  }

  add(tenant: string, change: number): void {
    this.total += change;
    const sum = this.of(tenant) + change;
    if (sum === 0) this.bytes.delete(tenant);
    else this.bytes.set(tenant, sum);
  }
}

function fits(used: number, bytes: number, limit: number): boolean {
  return used === 0 || used + bytes <= limit;
}
