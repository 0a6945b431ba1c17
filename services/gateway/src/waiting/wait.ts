import { isOutage } from '#contracts';
import { withTraceparent } from '#telemetry';

/** One client's wait. Ending it releases everything that it holds, whatever its loop is doing just then. */
export class Wait {
  isOver = false;
  /** Set when something cut the wait short. */
  reason?: Error;
  private readonly releases: (() => void)[] = [];
  private resume?: () => void;

  onEnd(release: () => void): void {
    if (this.isOver) release();
    else this.releases.push(release);
  }

  end(reason?: Error): void {
    if (this.isOver) return;
    this.isOver = true;
    this.reason = reason;
    for (const release of this.releases.splice(0)) release();
    this.wake();
  }

  wake(): void {
    this.resume?.();
  }

  /** Waits for `wake`, `end` or the time, whichever is first. */
  pause(ms: number): Promise<void> {
    if (this.isOver) return Promise.resolve();
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.resume = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

const TICKS_PER_INTERVAL = 100;

/** The interval, rounded up to a tick that all waits share, so that their reads can be batched. */
export function untilNextPoll(intervalMs: number): number {
  const tickMs = intervalMs / TICKS_PER_INTERVAL;
  return intervalMs + tickMs - (performance.now() % tickMs);
}

/** A repeated read. It gives nothing in an outage, and is not traced, or a long wait would add endless spans. */
export function poll<T>(read: () => Promise<T>): Promise<T | undefined> {
  return unlessUnavailable(withTraceparent(undefined, read));
}

export async function unlessUnavailable<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (isOutage(error)) return undefined;
    throw error;
  }
}
