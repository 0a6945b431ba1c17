import { unavailable } from '../errors';
import { bodyBytesOf, type NatsMessage } from './nats-message';

const KIB = 1024;
const MIB = 1024 * KIB;

/** Parsed JSON takes several times the memory of its text, and a service must fit in a heap of 512 MB. */
const RUNNING_BYTES = 24 * MIB;
const RUNNING_BYTES_PER_TENANT = RUNNING_BYTES / 2;
/** Larger bodies are counted apart, because one of them can fill the whole budget. */
const VERY_LARGE_BYTES = 8 * MIB;

/** A waiting message holds its unparsed body, unless that is stored in chunks. */
const WAITING_BYTES = 128 * MIB;
const WAITING_BYTES_PER_TENANT = WAITING_BYTES / 2;
/** Each waiting message counts for at least this, which bounds their number too. */
const MIN_WAITING_BYTES = 128 * KIB;

/** Bounds the bytes of the large messages that are handled at once. Small messages do not go through it. */
export class ByteBudget {
  private readonly large = new FairSemaphore();
  private readonly veryLarge = new FairSemaphore();
  private readonly waitingBytes = new BytesByTenant();

  constructor(private readonly maxWaitMs?: number) {}

  /** Runs the work once the message's body fits. Throws `unavailable` if too much waits, or after `maxWaitMs`. */
  async run<T>(message: NatsMessage, tenantId: string | undefined, work: () => Promise<T>): Promise<T> {
    const tenant = tenantId ?? '';
    const bytes = bodyBytesOf(message);
    const semaphore = bytes > VERY_LARGE_BYTES ? this.veryLarge : this.large;
    const held = Math.max(message.data.length, MIN_WAITING_BYTES);
    const { waitingBytes } = this;
    if (waitingBytes.total >= WAITING_BYTES || waitingBytes.of(tenant) >= WAITING_BYTES_PER_TENANT)
      throw busy();
    waitingBytes.add(tenant, held);
    await semaphore.acquire(tenant, bytes, this.maxWaitMs).finally(() => waitingBytes.add(tenant, -held));
    try {
      return await work();
    } finally {
      semaphore.release(tenant, bytes);
    }
  }

  /** Fails the messages that have not been admitted with `unavailable`. */
  rejectWaiting(): void {
    this.large.rejectWaiting();
    this.veryLarge.rejectWaiting();
  }
}

interface Waiter {
  bytes: number;
  admit(): void;
  reject(): void;
}

/** Admits tenants round robin, and each tenant's messages in order. A message above a limit runs alone. */
class FairSemaphore {
  private readonly running = new BytesByTenant();
  /** The first tenant is the next to be served. */
  private readonly queues = new Map<string, Set<Waiter>>();

  acquire(tenant: string, bytes: number, maxWaitMs: number | undefined): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    return new Promise<void>((admit, reject) => {
      const queue = this.queues.get(tenant) ?? new Set();
      const waiter = { bytes, admit, reject: () => reject(busy()) };
      this.queues.set(tenant, queue.add(waiter));
      if (maxWaitMs !== undefined) {
        timer = setTimeout(() => {
          queue.delete(waiter);
          waiter.reject();
          this.admitWaiting();
        }, maxWaitMs);
      }
      this.admitWaiting();
    }).finally(() => clearTimeout(timer));
  }

  release(tenant: string, bytes: number): void {
    this.running.add(tenant, -bytes);
    this.admitWaiting();
  }

  rejectWaiting(): void {
    for (const queue of this.queues.values()) for (const waiter of queue) waiter.reject();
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
      if (!fits(running.of(tenant), next.bytes, RUNNING_BYTES_PER_TENANT)) continue;
      if (!fits(running.total, next.bytes, RUNNING_BYTES)) return;
      queue.delete(next);
      queues.delete(tenant);
      if (queue.size > 0) queues.set(tenant, queue);
      running.add(tenant, next.bytes);
      next.admit();
    }
  }
}

class BytesByTenant {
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

function busy(): Error {
  return unavailable('The service is busy with other large messages.');
}
