import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '#contracts';

const FIRST_PAUSE_MS = 50;
/** Well within a lease, so that an outcome held in memory is written before a sweeper gives it up. */
const LONGEST_PAUSE_MS = 200;

/** Repeats `work` for as long as an outage lasts. Once `signal` aborts, the outage is thrown. */
export async function retryDuringOutage<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error)) throw error;
      await sleep(pauseMs, undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
}
