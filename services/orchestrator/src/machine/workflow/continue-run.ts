import type { Change } from '../change';
import { hasInterruptedCall, withdrawCalls } from '../order-call';
import type { ActiveTurn, Run } from '../state';
import { endRun } from './end-run';
import { settleLoop } from './loops/end-loop';
import { runningLoops, startItems } from './loops/start-items';
import { type OpenRun, type PlannedNode, plannedNodes } from './open-run';
import { hasNodeEnded, hasStopped } from './run';
import { startNode } from './start-node';

/** Starts the nodes and items that are ready, or ends the run. Gives false where it can only wait. */
export async function continueRun(change: Change, turn: ActiveTurn, run: Run): Promise<boolean> {
  const { state, payloads } = change;
  const plan = await payloads.read(run.plan);
  const open = { turn, run, plan, nodes: plannedNodes(plan, run) };
  if (state.kind === 'run') state.workflow = plan.workflow.name;

  do {
    for (let ready = nextReady(open); ready; ready = nextReady(open)) {
      // As for a model, no call starts beside one that was interrupted, such as before a hand-off.
      if (hasInterruptedCall(state)) return false;
      await startNode(change, open, ready);
    }
    await startItems(change, open);
    // An agent that handed off to the workflow may have calls in the background, which its failure does not concern.
    if (run.failure) withdrawCalls(change, ({ turnId, node }) => turnId === turn.id && node !== undefined);
  } while (await settleLoops(change, open));

  if (hasStopped(turn, run))
    for (const node of run.nodes)
      if (node.type === 'wait' && node.status === 'running') node.status = 'cancelled';
  // Even a run that has failed waits for its calls, so that it reports what really happened.
  if (run.nodes.some((node) => node.status !== 'pending' && !hasNodeEnded(node))) return false;
  await endRun(change, open);
  return true;
}

function nextReady({ turn, run, nodes }: OpenRun): PlannedNode | undefined {
  if (hasStopped(turn, run)) return undefined;
  const hasEnded = (id: string): boolean => {
    const node = nodes.get(id);
    return node !== undefined && hasNodeEnded(node.state);
  };
  return [...nodes.values()].find(({ state, needs }) => state.status === 'pending' && needs.every(hasEnded));
}

/** Gives true where a loop has ended, which may have made further nodes ready. */
async function settleLoops(change: Change, open: OpenRun): Promise<boolean> {
  let hasAnyEnded = false;
  for (const node of runningLoops(open)) if (await settleLoop(change, open, node)) hasAnyEnded = true;
  return hasAnyEnded;
}
