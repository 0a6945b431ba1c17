import { LRUCache } from 'lru-cache';

/** A smaller call costs little to send again, and so is at every sweep. */
const LARGE_CALL_BYTES = 32 * 1024;
/** Well below the speed at which a busy replica works through large messages. */
const BYTES_PER_MS = 1000;
const LONGEST_WAIT_MS = 300_000;

/**
 * Decides when to ask again for a call whose message is missing. A large one is more likely queued than lost, and
 * copies of it would slow the queue further, without end. So it is given time to arrive, and twice as much after
 * each copy.
 */
export class ResendSchedule {
  private readonly waits = new LRUCache<string, { until: number; ms: number }>({ max: 50_000 });

  /** Takes all of one tenant's missing calls, since they queue behind each other. */
  due<Call extends { id: string; bytes: number }>(missing: Call[], now: number): Call[] {
    const queuedBytes = missing.reduce((sum, { bytes }) => sum + bytes, 0);
    return missing.filter(({ id, bytes }) => {
      if (bytes <= LARGE_CALL_BYTES) return true;
      const last = this.waits.get(id);
      if (last && now < last.until) return false;
      const ms = Math.min(Math.max(queuedBytes / BYTES_PER_MS, 2 * (last?.ms ?? 0)), LONGEST_WAIT_MS);
      this.waits.set(id, { until: now + ms, ms });
      return last !== undefined;
    });
  }
}
