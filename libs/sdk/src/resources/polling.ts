import { setTimeout as sleep } from 'node:timers/promises';
import type { Transport } from '../http/transport';

/** Polls slow down, so that a long run does not use up the tenant's request rate. */
const POLL_MS = { first: 100, longest: 2000, growth: 1.3 };
/** A run that waits for a time can still be cancelled. */
const LONGEST_WAITING_POLL_MS = 30_000;

export interface WaitOptions<Run> {
  /** Ends the waiting, and not the run. */
  signal?: AbortSignal;
  /** Gets the run each time that it is read and is still running. */
  onProgress?: (run: Run) => void;
}

/** Reads a run until it is no longer `running`. */
export async function pollRun<Run extends { status: string; wait_until?: string }>(
  transport: Transport,
  path: string,
  { signal, onProgress }: WaitOptions<Run>,
): Promise<Run> {
  for (let pauseMs = POLL_MS.first; ; pauseMs *= POLL_MS.growth) {
    const run = await transport.json<Run>({ method: 'GET', path, signal });
    if (run.status !== 'running') return run;
    onProgress?.(run);
    const idleMs = run.wait_until === undefined ? 0 : Date.parse(run.wait_until) - Date.now();
    const longest = Math.min(Math.max(idleMs, POLL_MS.longest), LONGEST_WAITING_POLL_MS);
    await sleep(Math.min(pauseMs, longest), undefined, { signal });
  }
}
