import { BytesByTenant, FairSemaphore } from '#concurrency';
import { unavailable } from '../errors';
import { bodyBytesOf, type NatsMessage } from './nats-message';

const KIB = 1024;
const MIB = 1024 * KIB;

/** Parsed JSON takes several times the memory of its text, and a service must fit in a heap of 512 MB. */
const RUNNING = { total: 24 * MIB, perTenant: 12 * MIB };
/** Larger bodies are counted apart, because one of them can fill the whole budget. */
const VERY_LARGE_BYTES = 8 * MIB;

/** A waiting message holds its unparsed body, unless that is stored in chunks. */
const WAITING_BYTES = 128 * MIB;
const WAITING_BYTES_PER_TENANT = WAITING_BYTES / 2;
/** Each waiting message counts for at least this, which bounds their number too. */
const MIN_WAITING_BYTES = 128 * KIB;

/** Bounds the bytes of the large messages that are handled at once. Small messages do not go through it. */
export class ByteBudget {
  private readonly large = new FairSemaphore(RUNNING);
  private readonly veryLarge = new FairSemaphore(RUNNING);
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
    const waiting = new AbortController();
    const timer =
      this.maxWaitMs === undefined ? undefined : setTimeout(() => waiting.abort(), this.maxWaitMs);
    const isAdmitted = await semaphore.acquire(tenant, bytes, waiting.signal);
    clearTimeout(timer);
    waitingBytes.add(tenant, -held);
    if (!isAdmitted) throw busy();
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

function busy(): Error {
  return unavailable('The service is busy with other large messages.');
}
