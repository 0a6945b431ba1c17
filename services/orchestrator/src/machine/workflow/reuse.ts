import type { Restricted } from '#visibility';
import type { Change } from '../change';
import { jsonBytes } from '../payloads';
import type { EndedItem, LoopKey, Outcome, Run, RunNode } from '../state';
import { countOutput, storeVisible, visibleBytesOf } from './end-node';
import { storeOutputs } from './loops/end-loop';
import { cancelPendingItems, recordItem } from './loops/item-counts';
import { newLoop } from './loops/loop-list';
import { plannedNodes } from './open-run';

interface Seed {
  /** It has ended so, and does not run. */
  outcome?: Outcome;
  /** Without an outcome: the call of the earlier run that its own takes the place of. */
  resumes?: string;
}

interface ItemSeed extends Seed {
  item: Restricted;
}

/** What a node of a new run takes over from an earlier one. */
export interface NodeSeed extends Seed {
  waitUntil?: string;
  /** A loop's whole list. */
  items?: ItemSeed[];
}

/** For a run that has not started. */
export async function reuseNodes(
  change: Change,
  turnId: string,
  run: Run,
  seeds: Map<string, NodeSeed>,
): Promise<void> {
  const { payloads } = change;
  for (const [id, { position, state }] of plannedNodes(await payloads.read(run.plan), run)) {
    const { outcome, resumes, waitUntil, items } = seeds.get(id) ?? {};
    Object.assign(state, { resumes, waitUntil });
    const ended = items ? reuseItems(change, run, state, { turnId, position }, items) : [];
    if (!outcome) continue;
    const { status, callId, output, error } = outcome;
    Object.assign(state, { status, reused: true, error: error && payloads.store('failure', error) });
    if (state.loop) {
      cancelPendingItems(state.loop);
      if (status === 'succeeded' && !state.loop.isOutputOmitted) storeOutputs(change, state.loop, ended);
    } else if (callId && countOutput(run, jsonBytes(output.full) + visibleBytesOf(output))) {
      const stored = payloads.store('node_outcome', { output: output.full });
      state.calls = [{ id: callId, outcome: stored, visibleOutput: storeVisible(payloads, output) }];
    }
  }
}

function reuseItems(change: Change, run: Run, node: RunNode, key: LoopKey, seeds: ItemSeed[]): EndedItem[] {
  const entries = seeds.map(({ item, outcome, resumes }) => ({ item, reused: outcome && true, resumes }));
  node.loop = newLoop(change.payloads, entries);
  return seeds.flatMap(({ outcome }, index) => {
    if (!outcome) return [];
    const { status, callId, output, isOutputOmitted, error } = outcome;
    const item = { ...key, index, outcome: { status, callId, output, isOutputOmitted, error, reused: true } };
    recordItem(change, run, 'pending', item);
    return [item];
  });
}
