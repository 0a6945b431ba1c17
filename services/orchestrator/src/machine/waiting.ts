// A call waits for a person while it awaits approval or a connection, itself or through another call.
import { type Call, pendingApprovalsOf, pendingConnectionsOf } from '#contracts';
import { signatureOf } from './repeats';
import type { ConversationState, OpenCall, Wait } from './state';

export function waitOf(call: Call): Wait | undefined {
  const approvals = pendingApprovalsOf(call);
  const connections = pendingConnectionsOf(call);
  const pending = [...approvals, ...connections];
  if (pending.length === 0) return undefined;
  const connectors = [...new Set(connections.flatMap(({ connector }) => connector ?? []))];
  return {
    approval: approvals.length > 0 || undefined,
    connectors: connections.length > 0 ? connectors : undefined,
    signature: signatureOf(
      'wait',
      pending.map((each) => [
        each.id,
        each.status,
        each.connector ?? null,
        each.connect_url ?? null,
        each.connection_expires_at ?? null,
      ]),
    ),
  };
}

/** A wait of format 1 has no signature, and was for approval. */
export function isSameWait(known: Wait | undefined, current: Wait | undefined): boolean {
  if (!known || !current) return known === current;
  return known.signature === undefined ? !current.connectors : known.signature === current.signature;
}

/** The running turn can go on only once somebody has decided on a call or connected an account. */
export function isTurnWaiting({ turn, calls }: ConversationState): boolean {
  const awaited = calls.filter((call) => call.turnId === turn?.id && !call.detached && !waitsForTime(call));
  return awaited.length > 0 && awaited.every((call) => call.wait && !call.withdrawn);
}

/** The first time at which a wait ends: one of the running turn, or one behind an open call. */
export function wakeTimeOf({ turn, calls }: ConversationState): string | undefined {
  const own = turn?.run?.nodes.flatMap(({ status, waitUntil }) => (status === 'running' && waitUntil) || []);
  return [...(own ?? []), ...calls.flatMap((call) => call.idleUntil ?? [])].sort()[0];
}

/** The same, where the running turn is a run that waits for nothing else. */
export function idleUntil(state: ConversationState): string | undefined {
  const isIdleRun = state.turn?.run && state.calls.every((call) => !call.node || waitsForTime(call));
  return isIdleRun ? wakeTimeOf(state) : undefined;
}

export function waitsForTime(call: OpenCall): boolean {
  return call.idleUntil !== undefined && !call.withdrawn;
}

/** Nothing more happens in it until it is given a turn. */
export function isIdle({ turn, queue, calls, generations }: ConversationState): boolean {
  return !turn && queue.length + calls.length + generations.length === 0;
}
