import { ToolbusError } from '#contracts';
import { onAbort } from '#inflight';

/** A client that takes longer than this over one message is disconnected when others need its memory. */
export const STALL_MS = 15_000;
const STALL_CHECK_MS = 1000;
const MAX_WAITERS_PER_OWNER = 10_000;

export const OVERLOADED = new ToolbusError(
  'unavailable',
  'This gateway is handling too many large requests and replies. Try again shortly.',
  { retry_after_ms: 1000 },
);

export interface Reservation {
  readonly amount: number;
  /** A second call does nothing. */
  release(): void;
  /** Says that only a client's progress will release it, and how to disconnect that client. */
  onStall(disconnect: () => void): void;
}

export interface WaitOptions {
  /** Default: no limit. */
  waitMs?: number;
  signal?: AbortSignal;
}

interface Waiter {
  amount: number;
  grant(): void;
}

interface ClientHold {
  owner: string;
  since: number;
  disconnect(): void;
}

/**
 * A semaphore of bytes or slots that owners, usually tenants, share. An owner may hold only as much as stays free:
 * half of it when alone, a third each for two. So there is room left for an owner that holds nothing.
 */
export class Budget {
  private used = 0;
  private readonly usedBy = new Map<string, number>();
  private readonly queues = new Map<string, Set<Waiter>>();
  private readonly heldByClients = new Map<Reservation, ClientHold>();
  private stallCheck?: NodeJS.Timeout;

  constructor(private readonly limit: number) {}

  /** For memory that is in use already. It may exceed the limit, which makes others wait. */
  add(owner: string, amount: number): Reservation {
    let isReleased = false;
    const reservation: Reservation = {
      amount,
      release: () => {
        if (isReleased) return;
        isReleased = true;
        this.heldByClients.delete(reservation);
        this.count(owner, -amount);
        this.grantWaiting();
      },
      onStall: (disconnect) => {
        if (!isReleased) this.heldByClients.set(reservation, { owner, since: performance.now(), disconnect });
      },
    };
    this.count(owner, amount);
    return reservation;
  }

  tryReserve(owner: string, amount: number): Reservation | undefined {
    if (!this.queues.has(owner) && this.hasRoom(owner, amount)) return this.add(owner, amount);
    // Checked even if this caller does not queue, or stalled clients could keep it out for ever.
    this.scheduleStallCheck(owner, amount);
    return undefined;
  }

  /** Waits in the owner's queue. Rejects with `unavailable` when the time is up or the signal aborts. */
  reserve(owner: string, amount: number, { waitMs, signal }: WaitOptions = {}): Promise<Reservation> {
    const reservation = this.tryReserve(owner, amount);
    if (reservation) return Promise.resolve(reservation);
    const queue = this.queues.get(owner) ?? new Set();
    if (queue.size >= MAX_WAITERS_PER_OWNER || signal?.aborted) return Promise.reject(OVERLOADED);
    this.queues.set(owner, queue);
    return new Promise((resolve, reject) => {
      const dequeue = (): void => {
        clearTimeout(timer);
        stopWatchingSignal();
        queue.delete(waiter);
        if (queue.size === 0) this.queues.delete(owner);
      };
      const grant = (): void => {
        dequeue();
        resolve(this.add(owner, amount));
      };
      const refuse = (): void => {
        dequeue();
        reject(OVERLOADED);
        this.grantWaiting();
      };
      const waiter = { amount, grant };
      const timer = waitMs === undefined ? undefined : setTimeout(refuse, waitMs);
      const stopWatchingSignal = onAbort(signal, refuse);
      queue.add(waiter);
    });
  }

  private hasRoom(owner: string, amount: number): boolean {
    return fits(amount, this.usedBy.get(owner) ?? 0, this.limit - this.used);
  }

  private count(owner: string, amount: number): void {
    const total = (this.usedBy.get(owner) ?? 0) + amount;
    this.used += amount;
    if (total > 0) this.usedBy.set(owner, total);
    else this.usedBy.delete(owner);
  }

  private grantWaiting(): void {
    for (const [owner, queue] of this.queues) {
      const [first] = queue;
      if (!first || !this.hasRoom(owner, first.amount)) continue;
      // Moves the owner to the end of the map, which gives round-robin order.
      this.queues.delete(owner);
      this.queues.set(owner, queue);
      first.grant();
    }
  }

  private scheduleStallCheck(owner: string, amount: number): void {
    this.stallCheck ??= setTimeout(() => {
      this.stallCheck = undefined;
      const waiting = [...this.queues].map(([name, [first]]): [string, number] => [name, first!.amount]);
      this.disconnectStalled([[owner, amount], ...waiting]);
      if (waiting[0]) this.scheduleStallCheck(...waiting[0]);
    }, STALL_CHECK_MS).unref();
  }

  /** Stalled clients are left alone unless what they hold is by itself enough to keep someone out. */
  private disconnectStalled(wanted: [owner: string, amount: number][]): void {
    const stalled = [...this.heldByClients].filter(([, { since }]) => performance.now() - since >= STALL_MS);
    const stalledBy = new Map<string, number>();
    let free = this.limit;
    for (const [{ amount }, { owner }] of stalled) {
      stalledBy.set(owner, (stalledBy.get(owner) ?? 0) + amount);
      free -= amount;
    }
    if (wanted.every(([owner, amount]) => fits(amount, stalledBy.get(owner) ?? 0, free))) return;
    for (const [, { disconnect }] of stalled) disconnect();
  }
}

/** An owner's first reservation may have any size, or one that is larger than its share could never be served. */
function fits(amount: number, held: number, free: number): boolean {
  return held === 0 ? free > 0 : held + amount <= free;
}
