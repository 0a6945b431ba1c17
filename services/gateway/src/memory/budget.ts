import { ToolbusError } from '#contracts';

/** A client that takes longer than this over one message is disconnected when others need its memory. */
export const STALL_MS = 15_000;
const STALL_CHECK_MS = 1000;
const MAX_WAITERS_PER_HOLDER = 10_000;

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
  holder: string;
  since: number;
  disconnect(): void;
}

/**
 * A semaphore of bytes or slots that holders, usually tenants, share. A holder may hold only as much as stays free:
 * half of it when alone, a third each for two. So there is room left for a holder that has nothing yet.
 */
export class Budget {
  private used = 0;
  private readonly usedBy = new Map<string, number>();
  private readonly queues = new Map<string, Set<Waiter>>();
  private readonly heldByClients = new Map<Reservation, ClientHold>();
  private stallCheck?: NodeJS.Timeout;

  constructor(private readonly limit: number) {}

  /** For memory that is in use already. It may exceed the limit, which makes others wait. */
  add(holder: string, amount: number): Reservation {
    let isReleased = false;
    const reservation: Reservation = {
      amount,
      release: () => {
        if (isReleased) return;
        isReleased = true;
        this.heldByClients.delete(reservation);
        this.count(holder, -amount);
        this.grantWaiting();
      },
      onStall: (disconnect) => {
        if (!isReleased)
          this.heldByClients.set(reservation, { holder, since: performance.now(), disconnect });
      },
    };
    this.count(holder, amount);
    return reservation;
  }

  tryReserve(holder: string, amount: number): Reservation | undefined {
    if (!this.queues.has(holder) && this.hasRoom(holder, amount)) return this.add(holder, amount);
    // Checked even if this caller does not queue, or stalled clients could keep it out for ever.
    this.scheduleStallCheck(holder, amount);
    return undefined;
  }

  /** Waits in the holder's queue. Rejects with `unavailable` when the time is up or the signal aborts. */
  reserve(holder: string, amount: number, { waitMs, signal }: WaitOptions = {}): Promise<Reservation> {
    const reservation = this.tryReserve(holder, amount);
    if (reservation) return Promise.resolve(reservation);
    const queue = this.queues.get(holder) ?? new Set();
    if (queue.size >= MAX_WAITERS_PER_HOLDER || signal?.aborted) return Promise.reject(OVERLOADED);
    this.queues.set(holder, queue);
    return new Promise((resolve, reject) => {
      const dequeue = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', refuse);
        queue.delete(waiter);
        if (queue.size === 0) this.queues.delete(holder);
      };
      const grant = (): void => {
        dequeue();
        resolve(this.add(holder, amount));
      };
      const refuse = (): void => {
        dequeue();
        reject(OVERLOADED);
        this.grantWaiting();
      };
      const waiter = { amount, grant };
      const timer = waitMs === undefined ? undefined : setTimeout(refuse, waitMs);
      signal?.addEventListener('abort', refuse);
      queue.add(waiter);
    });
  }

  /** Whether `add` has taken the holder so far past its share that it must stop before others are kept out. */
  isOverdrawn(holder: string): boolean {
    return (this.usedBy.get(holder) ?? 0) > 2 * Math.max(this.limit - this.used, 0);
  }

  private hasRoom(holder: string, amount: number): boolean {
    return fits(amount, this.usedBy.get(holder) ?? 0, this.limit - this.used);
  }

  private count(holder: string, amount: number): void {
    const total = (this.usedBy.get(holder) ?? 0) + amount;
    this.used += amount;
    if (total > 0) this.usedBy.set(holder, total);
    else this.usedBy.delete(holder);
  }

  private grantWaiting(): void {
    for (const [holder, queue] of this.queues) {
      const [first] = queue;
      if (!first || !this.hasRoom(holder, first.amount)) continue;
      // Moves the holder to the end of the map, which gives round-robin order.
      this.queues.delete(holder);
      this.queues.set(holder, queue);
      first.grant();
    }
  }

  private scheduleStallCheck(holder: string, amount: number): void {
    this.stallCheck ??= setTimeout(() => {
      this.stallCheck = undefined;
      const waiting = [...this.queues].map(([name, [first]]): [string, number] => [name, first!.amount]);
      this.disconnectStalled([[holder, amount], ...waiting]);
      if (waiting[0]) this.scheduleStallCheck(...waiting[0]);
    }, STALL_CHECK_MS).unref();
  }

  /**
   * Stalled clients are left alone unless what they hold is by itself enough to keep someone out. Then those of
   * the largest holder go first, so that one tenant's flood does not cost another its slow clients.
   */
  private disconnectStalled(wanted: [holder: string, amount: number][]): void {
    const stalled = [...this.heldByClients].filter(([, { since }]) => performance.now() - since >= STALL_MS);
    const stalledBy = new Map<string, number>();
    let free = this.limit;
    for (const [{ amount }, { holder }] of stalled) {
      stalledBy.set(holder, (stalledBy.get(holder) ?? 0) + amount);
      free -= amount;
    }
    for (const [largest, held] of [...stalledBy].sort(([, a], [, b]) => b - a)) {
      if (wanted.every(([holder, amount]) => fits(amount, stalledBy.get(holder) ?? 0, free))) return;
      for (const [, { holder, disconnect }] of stalled) if (holder === largest) disconnect();
      stalledBy.delete(largest);
      free += held;
    }
  }
}

/** A holder's first reservation may have any size, or one that is larger than its share could never be served. */
function fits(amount: number, held: number, free: number): boolean {
  return held === 0 ? free > 0 : held + amount <= free;
}
