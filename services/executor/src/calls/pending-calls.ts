// The calls that need a person before a nested call or a repeat can go on.
import { awaitsPerson, type PendingApprovals } from '#contracts';
import { stringifyJson } from '#json';
import type { CallProgress, StoredCall } from './stored-call';
import { withProgress } from './transitions';

/** For each list. Any later calls are listed as these go on. */
const MAX_LIST_BYTES = 1024 * 1024;

export type PendingCall = PendingApprovals[number];

/** Replaces both lists, by each call's status. */
export function withPending(call: StoredCall, pending: PendingCall[] = []): StoredCall {
  const listOf = (status: PendingCall['status']): PendingCall[] | undefined => {
    const calls = pending.filter((each) => each.status === status);
    return calls.length > 0 ? firstThatFit(calls) : undefined;
  };
  return withProgress(call, {
    pendingApprovals: listOf('awaiting_approval'),
    pendingConnections: listOf('awaiting_connection'),
  });
}

export function hasSamePending(a: StoredCall, b: StoredCall): boolean {
  return waitsOf(a.progress) === waitsOf(b.progress);
}

/** Itself, or through another call. */
export function waitsForPerson({ status, progress }: StoredCall): boolean {
  return awaitsPerson(status) || (progress.pendingApprovals ?? progress.pendingConnections) !== undefined;
}

/** One call can wait several times: for its approval, and for each connection. */
function waitsOf({ pendingApprovals = [], pendingConnections = [] }: CallProgress): string {
  return [...pendingApprovals, ...pendingConnections]
    .map(({ id, connection_expires_at }) => `${id} ${connection_expires_at}`)
    .join();
}

/** Always keeps the first, so that every call gets its turn. */
function firstThatFit(calls: PendingCall[]): PendingCall[] {
  let bytes = 0;
  const cut = calls.findIndex((call) => (bytes += Buffer.byteLength(stringifyJson(call))) > MAX_LIST_BYTES);
  return cut < 0 ? calls : calls.slice(0, Math.max(cut, 1));
}
