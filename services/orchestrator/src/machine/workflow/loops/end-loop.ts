import type { Json } from '#json';
import { visibleToModel } from '#visibility';
import type { Change } from '../../change';
import type { EndedItem, Loop, NodeStatus, OpenCall } from '../../state';
import type { OpenRun } from '../open-run';
import { hasStopped } from '../run';
import { cancelPendingItems } from './item-counts';
import type { LoopNode } from './start-items';

/** Brings a running loop's status up to date. Gives true where it has ended. */
export async function settleLoop(change: Change, open: OpenRun, node: LoopNode): Promise<boolean> {
  const { turn, run } = open;
  const { position, state } = node;
  const { loop } = state;
  const isStopped = hasStopped(turn, run);
  if (isStopped) cancelPendingItems(loop);
  if (loop.counts.open + loop.counts.pending > 0) {
    state.status = openStatusOf(change.state.calls.filter((call) => call.node?.position === position));
    return false;
  }
  const { cancelled, unknown } = loop.counts;
  if (state.error ?? (isStopped && cancelled > 0))
    state.status = unknown > 0 ? 'unknown' : state.error ? 'failed' : 'cancelled';
  else state.status = loop.hasDryRun ? 'skipped' : 'succeeded';
  if (state.status === 'succeeded' && !loop.isOutputOmitted)
    storeOutputs(change, loop, await change.endedItems({ turnId: turn.id, position }));
  return true;
}

/** The loop's output is the list of its items' outputs. */
export function storeOutputs({ payloads }: Change, loop: Loop, items: EndedItem[]): void {
  const outputs = items.sort((one, other) => one.index - other.index).map(({ outcome }) => outcome.output);
  loop.output = payloads.store<Json>(
    'json',
    outputs.map(({ full }) => full),
  );
  if (outputs.some(({ visible }) => visible !== undefined))
    loop.visibleOutput = payloads.store<Json>(
      'json',
      outputs.map((output) => visibleToModel(output)),
    );
}

function openStatusOf(calls: OpenCall[]): NodeStatus {
  if (calls.length === 0 || !calls.every(({ wait, withdrawn }) => wait && !withdrawn)) return 'running';
  return calls.some(({ wait }) => wait?.approval) ? 'awaiting_approval' : 'awaiting_connection';
}
