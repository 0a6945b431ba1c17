// What becomes of a queued call for which the registry has no token. None of it uses an attempt.
import type { ConnectionObstacle, Failure } from '#contracts';
import type { StoredCall } from '../calls/stored-call';
import { end, enqueue, TOKEN_WAIT_RESET, withProgress } from '../calls/transitions';

const CONNECTION_WAIT_MS = 24 * 3_600_000;
/** How long a call waits for a provider that fails to refresh its token. */
const UNAVAILABLE_PATIENCE_MS = 60_000;
/** Long enough for another registry to take over from one that has died, and for a slow reply. */
const REFRESH_PATIENCE_MS = 120_000;
const MIN_PAUSE_MS = 25;
const MAX_BACKOFF_MS = 2000;

const REFRESH_OVERDUE: Failure = {
  code: 'connection_unavailable',
  message: 'No token could be had just now. Its refresh took too long.',
};

type Obstacle<Type> = Extract<ConnectionObstacle, { type: Type }>;

export function meetObstacle(call: StoredCall, obstacle: ConnectionObstacle): StoredCall {
  switch (obstacle.type) {
    case 'unconnected':
      return awaitConnection(call, obstacle);
    case 'refreshing':
      return waitForRefresh(call, obstacle);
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
  return {
    ...withProgress(call, { connectionWait, ...TOKEN_WAIT_RESET }),
    status: 'awaiting_connection',
    dueInMs: CONNECTION_WAIT_MS,
  };
}

/** Only its own pauses count, so that time in a long queue cannot fail a call. */
function waitForRefresh(call: StoredCall, { retry_after_ms }: Obstacle<'refreshing'>): StoredCall {
  const { refreshWaitMs = 0 } = call.progress;
  if (refreshWaitMs >= REFRESH_PATIENCE_MS) return end(call, 'failed', REFRESH_OVERDUE);
  const pauseMs = pauseAfter(refreshWaitMs, retry_after_ms);
  return enqueue(withProgress(call, { refreshWaitMs: refreshWaitMs + pauseMs }), pauseMs);
}

function waitOutOutage(call: StoredCall, { error, retry_after_ms }: Obstacle<'unavailable'>): StoredCall {
  const { tokenUnavailableSince = new Date().toISOString() } = call.progress;
  const waitedMs = Date.now() - Date.parse(tokenUnavailableSince);
  if (waitedMs >= UNAVAILABLE_PATIENCE_MS) return end(call, 'failed', error);
  const pauseMs = Math.min(pauseAfter(waitedMs, retry_after_ms), UNAVAILABLE_PATIENCE_MS - waitedMs);
  return enqueue(withProgress(call, { tokenUnavailableSince }), pauseMs);
}

/** It grows with the wait, since each time that a call asks costs two writes. */
function pauseAfter(waitedMs: number, askedMs: number): number {
  return Math.max(askedMs, MIN_PAUSE_MS, Math.min(Math.ceil(waitedMs / 4), MAX_BACKOFF_MS));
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
