const HEARTBEAT_MS = 15_000;

/** Keeps proxies from closing a quiet connection, and lets TCP find a dead one. Returns how to stop. */
export function startHeartbeat(beat: () => void): () => void {
  const timer = setInterval(beat, HEARTBEAT_MS);
  return () => clearInterval(timer);
}
