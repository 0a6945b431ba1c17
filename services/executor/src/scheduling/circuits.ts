import { LRUCache } from 'lru-cache';
import type { AttemptResult } from '../calls/attempt-result';
import { keyOf, type ToolQueue } from './tool-queue';

export const FAILURES_TO_OPEN = 20;
const FORGET_AFTER_MS = 300_000;

/** Any other answer, even an error, shows that the endpoint is there. */
function showsOutage({ kind, httpStatus }: AttemptResult): boolean {
  if (httpStatus !== undefined) return httpStatus >= 502 && httpStatus <= 504;
  return kind === 'unknown' || kind === 'not_accepted';
}

interface Outages {
  count: number;
  /** Set while all of them were on this user's account, whose token may be the cause. */
  soleUser?: string;
}

/** A circuit breaker for each tool: `FAILURES_TO_OPEN` outages in a row open it, and any other answer closes it. */
export class Circuits {
  private readonly outages = new LRUCache<string, Outages>({ max: 10_000, ttl: FORGET_AFTER_MS });

  /** @param user Whose token the attempt carried, if anybody's. */
  record(queue: ToolQueue, result: AttemptResult, user?: string): void {
    if (!showsOutage(result)) return this.close(queue);
    const key = keyOf(queue);
    const { count, soleUser } = this.outages.get(key) ?? { count: 0, soleUser: user };
    this.outages.set(key, { count: count + 1, soleUser: soleUser === user ? user : undefined });
  }

  close(queue: ToolQueue): void {
    this.outages.delete(keyOf(queue));
  }

  isOpen(queue: ToolQueue): boolean {
    const outages = this.outages.get(keyOf(queue));
    return outages !== undefined && outages.count >= FAILURES_TO_OPEN && outages.soleUser === undefined;
  }
}
