// A call waits for a person while it awaits approval or a connection, itself or through another call.
import { type Call, pendingApprovalsOf, pendingConnectionsOf } from '#contracts';
import { signatureOf } from './repeats';
import type { ConversationState, Wait } from './state';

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
  const awaited = calls.filter(({ turnId, detached }) => turnId === turn?.id && !detached);
  return awaited.length > 0 && awaited.every((call) => call.wait && !call.withdrawn);
}

/** The first time at which a wait of the running turn ends. */
export function wakeTimeOf({ turn }: ConversationState): string | undefined {
  const times = turn?.run?.nodes.flatMap(
    ({ status, waitUntil }) => (status === 'running' && waitUntil) || [],
  );
  return times?.sort()[0];
}

/** The same, where the turn waits for nothing else. */
export function idleUntil(state: ConversationState): string | undefined {
  const time = wakeTimeOf(state);
  return time && !state.calls.some(({ node }) => node) ? time : undefined;
}

/** Nothing more happens in it until it is given a turn. */
export function isIdle({ turn, queue, calls, generations }: ConversationState): boolean {
  return !turn && queue.length + calls.length + generations.length === 0;
}
