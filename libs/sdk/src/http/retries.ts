import { setTimeout as sleep } from 'node:timers/promises';
import { ToolbusError } from '../errors';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1000;

/** Decides, over one run of failures, whether to try again, and waits until then. */
export class Retries {
  private failures = 0;
  private deadline = 0;

  constructor(
    private readonly patienceMs: number,
    private readonly waiting: { signal?: AbortSignal; ref?: boolean } = {},
  ) {}

  reset(): void {
    this.failures = 0;
  }

  /** Rethrows an error that a retry cannot fix, and any error once `patienceMs` has passed. */
  async after(error: unknown): Promise<void> {
    this.waiting.signal?.throwIfAborted();
    if (!(error instanceof ToolbusError && error.isTemporary)) throw error;
    if (this.failures === 0) this.deadline = performance.now() + this.patienceMs;
    const backoff = Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, LONGEST_PAUSE_MS);
    const pauseMs = Math.max(error.retryAfterMs ?? 0, backoff * (0.5 + Math.random() / 2));
    if (performance.now() + pauseMs > this.deadline) throw error;
    await sleep(pauseMs, undefined, this.waiting);
  }
}
