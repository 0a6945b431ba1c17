import { type Failure, LIMITS, type NodeWait } from '#contracts';
import type { JsonObject } from '#json';
import { parseWaitMs, parseWaitUntil } from '#placeholders';
import type { Change } from '../change';
import type { RunNode } from '../state';
import { fillValue } from './templates';

const LONGEST = `${LIMITS.waitMs / 86_400_000} days`;

/** Gives the reason where it cannot start. The value is not quoted, as it may be hidden from models. */
export function startWait(
  { state, now }: Change,
  node: RunNode,
  wait: NodeWait,
  scope: JsonObject,
): Failure | undefined {
  const { test } = state.context;
  if (node.waitUntil === undefined) {
    const end = endOf(wait, scope, test?.now ? new Date(test.now) : now);
    if (typeof end === 'string') return { code: 'invalid_arguments', message: end };
    node.waitUntil = end.toISOString();
  }
  node.status = test || new Date(node.waitUntil) <= now ? 'succeeded' : 'running';
  return undefined;
}

/** The workflow behind an open call only waits for a time, so nothing is to be expected of the call before then. */
export function noteNestedWait({ state }: Change, callId: string, until: string): void {
  const call = state.calls.find(({ id }) => id === callId);
  if (call) call.idleUntil = until;
  if (call?.detached) call.detached.blocksCalls = false;
}

/** Ends the waits whose time has come. A repeat changes nothing. */
export function endDueWaits({ state, now }: Change): void {
  for (const call of state.calls)
    if (call.idleUntil && new Date(call.idleUntil) <= now) call.idleUntil = undefined;
  for (const node of state.turn?.run?.nodes ?? []) {
    if (node.status === 'running' && node.waitUntil && new Date(node.waitUntil) <= now)
      node.status = 'succeeded';
  }
}

function endOf({ ms, until }: NodeWait, scope: JsonObject, start: Date): Date | string {
  if (until === undefined) {
    const length = parseWaitMs(fillValue(ms ?? null, scope));
    if (length !== undefined) return new Date(start.getTime() + length);
    return `wait.ms needs a whole number from 0 to ${LIMITS.waitMs} (${LONGEST}), and ${ms} does not give one.`;
  }
  const end = parseWaitUntil(fillValue(until, scope));
  if (!end)
    return `wait.until needs a time with its offset, such as 2030-01-31T09:00:00Z, and ${until} does not give one.`;
  if (end.getTime() - start.getTime() <= LIMITS.waitMs) return end;
  return `A wait may last ${LONGEST}, and wait.until (${until}) is further off.`;
}
