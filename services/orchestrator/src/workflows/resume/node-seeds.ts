// Decides what a resumed run takes over from the old one, and what it does again.
import { nodeIdsIn } from '#placeholders';
import type { Outcome, RunPlan } from '../../machine/state';
import type { NodeSeed } from '../../machine/workflow/reuse';
import { mayHaveEffect } from './call-fates';
import { type EarlierNode, type EarlierOutcome, lastCallOf, outcomesOf } from './earlier-nodes';

interface Surroundings {
  /** A later node has acted on the outcome, so another outcome now could take a second branch. */
  isReliedOn: boolean;
  /** A node that it waits for may end otherwise than before. */
  needsChange: boolean;
}

export function seedsFor(plan: RunPlan, nodes: EarlierNode[]): Map<string, NodeSeed> {
  const needs = new Map(plan.nodes.map((node) => [node.definition.id, node.needs]));
  const earlier = new Map(nodes.map((node) => [node.id, node]));
  const reliedOn = nodesReliedOn(plan, nodes, needs);
  const seeds = new Map<string, NodeSeed>();

  const mayChange = (id: string): boolean => {
    const node = earlier.get(id);
    if (!node) return false;
    if (!seeds.has(id)) {
      const needsChange = (needs.get(id) ?? []).some(mayChange);
      seeds.set(id, seedOf(node, { isReliedOn: reliedOn.has(id), needsChange }));
    }
    return seeds.get(id)?.outcome !== node;
  };
  for (const { id } of nodes) mayChange(id);
  return seeds;
}

function nodesReliedOn(plan: RunPlan, nodes: EarlierNode[], needs: Map<string, string[]>): Set<string> {
  const reliedOn = new Set(
    nodes.flatMap((node, position) => {
      if (outcomesOf(node).some(hasActed)) return needs.get(node.id) ?? [];
      // A loop that has begun keeps its list.
      return node.list ? nodeIdsIn(plan.nodes[position]?.definition.for_each ?? null) : [];
    }),
  );
  for (const id of reliedOn) for (const need of needs.get(id) ?? []) reliedOn.add(need);
  return reliedOn;
}

function hasActed({ status, callId, fate }: EarlierOutcome): boolean {
  if (!fate) return status === 'succeeded' && callId !== undefined;
  return mayHaveEffect(fate);
}

function seedOf(node: EarlierNode, surroundings: Surroundings): NodeSeed {
  const { list, waitUntil, status } = node;
  // A wait or a loop that has made nothing happen may stand on a branch that is no longer taken.
  const isDecidedAnew =
    surroundings.needsChange && !surroundings.isReliedOn && !outcomesOf(node).some(hasActed);
  if (waitUntil && isDecidedAnew) return { waitUntil };
  if (!list) return { outcome: keptOutcome(node, surroundings), resumes: lastCallOf(node), waitUntil };
  const items = list.map((each) => {
    const outcome = keptOutcome(each, surroundings);
    return { item: each.item, outcome, resumes: outcome ? undefined : lastCallOf(each) };
  });
  const isUnchanged = status === 'succeeded' && items.every(({ outcome }, index) => outcome === list[index]);
  return { items, outcome: isUnchanged && !isDecidedAnew ? node : undefined };
}

/**
 * Gives nothing for what is to be ordered again. That includes a call whose retry by hand has succeeded: the executor
 * answers with that retry's result, so its variables, files and hidden parts are handled as any other's.
 */
function keptOutcome(
  earlier: EarlierOutcome,
  { isReliedOn, needsChange }: Surroundings,
): Outcome | undefined {
  const { status, callId, fate, reused } = earlier;
  if (status === 'succeeded') return earlier;
  if (fate?.outcome === 'resolved')
    return { status: 'succeeded', callId: fate.call_ids[0], output: { full: null } };
  if (fate && fate.outcome !== 'ended') return undefined;
  // The run before it has kept this call for a later node, whose own last call may show no effect.
  if (isReliedOn || (reused && callId !== undefined)) {
    const isResolved = status === 'unknown' && !fate?.doubtful_ids.length;
    return isResolved ? { ...earlier, status: 'failed' } : earlier;
  }
  // A dry run has a call, and its tool may be live by now.
  return status === 'skipped' && callId === undefined && !needsChange ? earlier : undefined;
}
