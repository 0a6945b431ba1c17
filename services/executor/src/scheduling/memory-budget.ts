import { ToolbusError } from '#contracts';
import { keyOf, type ToolQueue } from './tool-queue';

export const MIB = 1024 * 1024;

/** In bytes. Each is below the one before, so that no tool or tenant can take everything. */
interface MemoryLimits {
  replica: number;
  tenant: number;
  tool: number;
}

export interface Reservation {
  /** Resolves once the bytes are held. */
  granted: Promise<void>;
  /** Frees the bytes, or stops waiting for them. */
  release(): void;
}

/**
 * A semaphore that counts bytes. A reservation is granted while any room is left, so one of any size gets its
 * turn, and a limit is passed by one reservation at most.
 */
export class MemoryBudget {
  private readonly used = new Map<string, number>();
  private readonly waiting = new Set<{ queue: ToolQueue; grant(): void }>();

  constructor(private readonly limits: MemoryLimits) {}

  room(queue: ToolQueue): number {
    const left = this.levelsOf(queue).map(([key, limit]) => limit - (this.used.get(key) ?? 0));
    return Math.max(0, Math.min(...left));
  }

  reserve(queue: ToolQueue, bytes: number): Reservation {
    let isHeld = false;
    let resolve: () => void;
    const granted = new Promise<void>((resolveGranted) => (resolve = resolveGranted));
    const grant = (): void => {
      this.waiting.delete(waiter);
      this.add(queue, bytes);
      isHeld = true;
      resolve();
    };
    const release = (): void => {
      this.waiting.delete(waiter);
      if (!isHeld) return;
      isHeld = false;
      this.add(queue, -bytes);
      for (const next of this.waiting) if (this.room(next.queue) > 0) next.grant();
    };
    const waiter = { queue, grant };
    if (this.room(queue) > 0) grant();
    else this.waiting.add(waiter);
    return { granted, release };
  }

  /** Waits for the bytes, and holds them during the work. Throws `unavailable` once `maxWaitMs` has passed. */
  async run<T>(queue: ToolQueue, bytes: number, work: () => Promise<T>, maxWaitMs?: number): Promise<T> {
    const reservation = this.reserve(queue, bytes);
    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise((resolve, reject) => {
        void reservation.granted.then(resolve);
        if (maxWaitMs === undefined) return;
        const detail = 'Too many large calls are being accepted. Try again shortly.';
        timer = setTimeout(() => reject(new ToolbusError('unavailable', detail)), maxWaitMs);
      }).finally(() => clearTimeout(timer));
      return await work();
    } finally {
      reservation.release();
    }
  }

  private levelsOf(queue: ToolQueue): [key: string, limit: number][] {
    const { replica, tenant, tool } = this.limits;
    return [
      ['', replica],
      [queue.tenantId, tenant],
      [keyOf(queue), tool],
    ];
  }

  private add(queue: ToolQueue, bytes: number): void {
    for (const [key] of this.levelsOf(queue)) {
      const used = (this.used.get(key) ?? 0) + bytes;
      if (used > 0) this.used.set(key, used);
      else this.used.delete(key);
    }
  }
}
