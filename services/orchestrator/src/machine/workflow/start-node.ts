import type { JsonObject } from '#json';
import { readsItem, templatesOf } from '#placeholders';
import type { Change } from '../change';
import { failNode } from './end-node';
import { cancelPendingItems } from './loops/item-counts';
import { startLoop } from './loops/start-loop';
import { omittedOutputIn, type OpenRun, type PlannedNode, readScope } from './open-run';
import { checkCondition, orderNodeCall, type Verdict } from './order-node-call';
import { startWait } from './waits';

/** Skips a node whose needs have ended, or begins its call, loop or wait. */
export async function startNode(change: Change, open: OpenRun, node: PlannedNode): Promise<void> {
  const { definition, state } = node;
  const { for_each, wait } = definition;
  const template = templatesOf(definition);
  const scope = await readScope(change, open, template);
  const verdict = omittedOutputIn(open, template) ?? (await decide(open, node, scope.full));
  if (verdict === 'skip') {
    state.status = 'skipped';
    // A resumed run may have brought a time or a list.
    state.waitUntil = undefined;
    if (state.loop) cancelPendingItems(state.loop);
    return;
  }
  let refusal = verdict === 'run' ? undefined : verdict;
  if (wait) refusal ??= startWait(change, state, wait, scope.full);
  else if (for_each !== undefined) refusal ??= await startLoop(change, open, node, for_each, scope);
  else {
    const { resumes } = state;
    await orderNodeCall(change, open, node, { index: 0, scope, budget: open.run, refusal, resumes });
    state.calls.push({});
    state.status = 'queued';
    return;
  }
  if (refusal) failNode(change, open.run, node, refusal);
}

async function decide(
  { run, nodes }: OpenRun,
  { definition: { when, for_each }, needs, state }: PlannedNode,
  scope: JsonObject,
): Promise<Verdict> {
  // The run that this one resumes has left it half done.
  if (state.loop?.counts.succeeded) return 'run';
  const isForEachItem = for_each !== undefined && readsItem(when?.value ?? null);
  // A condition of its own lets a node join branches of which one was not taken.
  if (when && !isForEachItem) return checkCondition(when, scope, run);
  return needs.some((id) => nodes.get(id)?.state.status === 'skipped') ? 'skip' : 'run';
}
