// What becomes of a queued call for which the registry has no token. None of it uses an attempt.
import type { ConnectionObstacle } from '#contracts';
import type { StoredCall } from '../calls/stored-call';
import { end, enqueue, withProgress } from '../calls/transitions';

const CONNECTION_WAIT_MS = 24 * 3_600_000;
/** How long a call waits for a provider that fails to refresh its token. */
const UNAVAILABLE_PATIENCE_MS = 60_000;
const MIN_PAUSE_MS = 25;

type Obstacle<Type> = Extract<ConnectionObstacle, { type: Type }>;

export function meetObstacle(call: StoredCall, obstacle: ConnectionObstacle): StoredCall {
  switch (obstacle.type) {
    case 'unconnected':
      return awaitConnection(call, obstacle);
    case 'refreshing':
      return enqueue(call, Math.max(obstacle.retry_after_ms, MIN_PAUSE_MS));
    case 'unavailable':
      return waitOutOutage(call, obstacle);
    case 'failed':
      return end(call, 'failed', obstacle.error);
  }
}

function awaitConnection(call: StoredCall, { connector, connect_url }: Obstacle<'unconnected'>): StoredCall {
  // Only a look-up outlives a cancellation, and nobody should be asked to connect for that.
  if (call.progress.cancelRequested) return end(call, 'cancelled');
  const now = Date.now();
  const connectionWait = {
    connector,
    connectUrl: connect_url,
    startedAt: new Date(now).toISOString(),
    expiresAt: new Date(now + CONNECTION_WAIT_MS).toISOString(),
  };
  const changes = { connectionWait, tokenRejection: undefined, tokenUnavailableSince: undefined };
  return { ...withProgress(call, changes), status: 'awaiting_connection', dueInMs: CONNECTION_WAIT_MS };
}

function waitOutOutage(call: StoredCall, { error, retry_after_ms }: Obstacle<'unavailable'>): StoredCall {
  const { tokenUnavailableSince = new Date().toISOString() } = call.progress;
  const leftMs = Date.parse(tokenUnavailableSince) + UNAVAILABLE_PATIENCE_MS - Date.now();
  if (leftMs <= 0) return end(call, 'failed', error);
  const pauseMs = Math.max(Math.min(retry_after_ms, leftMs), MIN_PAUSE_MS);
  return enqueue(withProgress(call, { tokenUnavailableSince }), pauseMs);
}

export function resumeConnected(call: StoredCall, connector: string): StoredCall | undefined {
  const wait = call.progress.connectionWait;
  if (wait?.connector !== connector) return undefined;
  if (Date.parse(wait.expiresAt) <= Date.now()) return expireConnectionWait(call, call);
  return enqueue(withProgress(call, { connectionWait: undefined, connectedAt: new Date().toISOString() }));
}

/** Ends the wait that the call had as `seen`, and not one that has begun since. */
export function expireConnectionWait(call: StoredCall, seen: StoredCall): StoredCall | undefined {
  const wait = call.progress.connectionWait;
  if (!wait || wait.startedAt !== seen.progress.connectionWait?.startedAt) return undefined;
  const message = `The user did not connect their "${wait.connector}" account in time.`;
  return end(call, 'rejected', { code: 'connection_expired', message });
}
