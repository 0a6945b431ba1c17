import { waitsForPerson } from '../calls/pending-calls';
import type { StoredCall } from '../calls/stored-call';
import { withProgress } from '../calls/transitions';

/** Notes when a change begins a wait for a person, and adds up the time when one ends it. */
export function withWaitTimed(before: StoredCall, after: StoredCall): StoredCall {
  const isWaiting = waitsForPerson(after) && !after.finishedAt;
  if (before.finishedAt || waitsForPerson(before) === isWaiting) return after;
  if (isWaiting) return withProgress(after, { waitingSince: Date.now() });
  // A call that was first stored as waiting has no note.
  const { waitingSince = before.createdAt.getTime(), waitedMs = 0 } = before.progress;
  return withProgress(after, { waitingSince: undefined, waitedMs: waitedMs + Date.now() - waitingSince });
}
