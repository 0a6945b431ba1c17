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

/** A circuit breaker for each tool: `FAILURES_TO_OPEN` outages in a row open it, and any other answer closes it. */
export class Circuits {
  private readonly failures = new LRUCache<string, number>({ max: 10_000, ttl: FORGET_AFTER_MS });

  record(queue: ToolQueue, result: AttemptResult): void {
    const key = keyOf(queue);
    if (showsOutage(result)) this.failures.set(key, (this.failures.get(key) ?? 0) + 1);
    else this.close(queue);
  }

  close(queue: ToolQueue): void {
    this.failures.delete(keyOf(queue));
  }

  isOpen(queue: ToolQueue): boolean {
    return (this.failures.get(keyOf(queue)) ?? 0) >= FAILURES_TO_OPEN;
  }
}
