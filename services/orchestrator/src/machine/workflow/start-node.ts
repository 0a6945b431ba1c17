import { readsItem, templatesOf } from '#placeholders';
import type { Change } from '../change';
import { failNode } from './end-node';
import { startLoop } from './loops/start-loop';
import { type OpenRun, type PlannedNode, readScope } from './open-run';
import { checkCondition, orderNodeCall, type Verdict } from './order-node-call';
import { startWait } from './waits';

/** Skips a node whose needs have ended, or begins its call, loop or wait. */
export async function startNode(change: Change, open: OpenRun, node: PlannedNode): Promise<void> {
  const { definition, state } = node;
  const scope = await readScope(change, open, templatesOf(definition));
  const { when, for_each, wait } = definition;
  // An earlier run may have begun it, and a loop's condition may be one for each item.
  const isDecided = (state.loop ?? state.waitUntil) !== undefined;
  const isForItems = for_each !== undefined && readsItem(when?.value ?? null);
  let verdict: Verdict = 'run';
  // A condition of its own lets a node join branches of which one was not taken.
  if (when && !isForItems && !isDecided) verdict = await checkCondition(when, scope.full, open.run);
  else if (!isDecided && node.needs.some((id) => open.nodes.get(id)?.state.status === 'skipped'))
    verdict = 'skip';

  if (verdict === 'skip') {
    state.status = 'skipped';
    return;
  }
  let refusal = verdict === 'run' ? undefined : verdict;
  if (wait) refusal ??= startWait(change, state, wait, scope.full);
  else if (for_each !== undefined) refusal ??= await startLoop(change, open, node, for_each, scope);
  else {
    await orderNodeCall(change, open, node, {
      index: 0,
      scope,
      budget: open.run,
      refusal,
      resumes: state.resumes,
    });
    state.calls.push({});
    state.status = 'queued';
    return;
  }
  if (refusal) failNode(change, open.run, node, refusal);
}
