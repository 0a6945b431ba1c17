import { isTemporary } from './client';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;
/** Each connection counts as a request, so only one that has lasted this long resets the pause. */
const STABLE_MS = 10_000;

/** Connects again whenever the connection ends, but not in a hidden tab. Rejects with a refusal that is final. */
export async function stayConnected(
  connect: () => Promise<void>,
  signal: AbortSignal,
  onLost: () => void,
): Promise<void> {
  let pauseMs = FIRST_PAUSE_MS;
  while (!signal.aborted) {
    const startedAt = Date.now();
    let retryAfterMs = 0;
    try {
      await connect();
    } catch (error) {
      if (signal.aborted) return;
      if (!isTemporary(error)) throw error;
      retryAfterMs = error.retryAfterMs ?? 0;
    }
    if (signal.aborted) return;
    onLost();
    if (Date.now() - startedAt > STABLE_MS) pauseMs = FIRST_PAUSE_MS;
    await new Promise((resolve) => setTimeout(resolve, Math.max(pauseMs, retryAfterMs)));
    pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
    if (document.hidden)
      await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  }
}
