import { setImmediate as nextRound } from 'node:timers/promises';
import { type Failure, LIMITS, LOOP_CONCURRENCY } from '#contracts';
import { readsItem } from '#placeholders';
import { derive, itemScope } from '#visibility';
import type { Change } from '../../change';
import type { Loop } from '../../state';
import { type OpenRun, type PlannedNode, withCurrentValues } from '../open-run';
import { checkCondition, orderNodeCall } from '../order-node-call';
import { hasNodeEnded, hasStopped } from '../run';
import { recordItem } from './item-counts';
import { readEntry } from './loop-list';

/** Once the open calls' orders take this much, each loop goes on with one item at a time. */
const OPEN_ORDERS_BYTES = 8 * 1024 * 1024;
/** A condition can skip thousands of items in one change, which must not hold up the process. */
const ITEMS_PER_ROUND = 256;

const INSERTS_TOO_LARGE: Failure = {
  code: 'too_large',
  message: `The placeholders of a run's loops may insert ${LIMITS.loopInsertsBytes} bytes together. Name smaller parts of the outputs.`,
};

export type LoopNode = PlannedNode & { state: { loop: Loop } };

export function runningLoops({ nodes }: OpenRun): LoopNode[] {
  return [...nodes.values()].filter(
    (node): node is LoopNode =>
      node.state.loop !== undefined && node.state.status !== 'pending' && !hasNodeEnded(node.state),
  );
}

/** Starts as many items as there is room for. */
export async function startItems(change: Change, open: OpenRun): Promise<void> {
  const loops = runningLoops(open);
  for (let taken = 1; !hasStopped(open.turn, open.run); taken++) {
    const node = nextToGoOn(change, open, loops);
    if (!node) return;
    await startNextItem(change, open, node);
    if (taken % ITEMS_PER_ROUND === 0) await nextRound();
  }
}

/** The loop with the fewest open items goes first, and a place is kept for each node that has not started. */
function nextToGoOn({ state: { calls } }: Change, { run }: OpenRun, loops: LoopNode[]): LoopNode | undefined {
  const [first] = loops
    .filter(({ definition: { concurrency = LOOP_CONCURRENCY }, state: { loop } }) => {
      return loop.counts.pending > 0 && loop.counts.open < concurrency;
    })
    .sort((one, other) => one.state.loop.counts.open - other.state.loop.counts.open);
  if (!first || first.state.loop.counts.open === 0) return first;
  const kept = run.nodes.filter(({ status }) => status === 'pending').length;
  const bytes = calls.reduce((sum, { orderBytes }) => sum + orderBytes, 0);
  return calls.length + kept < LIMITS.openCalls && bytes < OPEN_ORDERS_BYTES ? first : undefined;
}

async function startNextItem(change: Change, open: OpenRun, node: LoopNode): Promise<void> {
  const { payloads } = change;
  const { turn, run } = open;
  const {
    definition: { when },
    position,
    state: { loop },
  } = node;
  if ((run.itemInsertedBytes ?? 0) > LIMITS.loopInsertsBytes) {
    run.failure = INSERTS_TOO_LARGE;
    return;
  }
  const index = loop.next++;
  const { item, reused, resumes } = await readEntry(payloads, loop, index);
  if (reused) return;

  const shared = await withCurrentValues(
    change,
    open,
    loop.scope ? await payloads.read(loop.scope) : { full: {} },
  );
  const alone = itemScope(
    shared,
    derive(item, (value) => [value]),
    0,
  );
  const scope = derive(alone, (values) => ({ ...values, index }));
  const budget = { insertedBytes: 0 };
  const verdict = when && readsItem(when.value) ? await checkCondition(when, scope.full, budget) : 'run';
  if (verdict === 'skip') {
    const outcome = { status: 'skipped', output: { full: null } } as const;
    recordItem(change, run, 'pending', { turnId: turn.id, position, index, outcome });
  } else {
    const { counts } = loop;
    const isQuiet = counts.pending + counts.skipped < counts.total;
    const refusal = verdict === 'run' ? undefined : verdict;
    await orderNodeCall(change, open, node, { index, scope, budget, refusal, resumes, isQuiet });
    counts.pending--;
    counts.open++;
  }
  run.itemInsertedBytes = (run.itemInsertedBytes ?? 0) + budget.insertedBytes;
}
