import { type Failure, LIMITS, type VariableScope, type WorkflowNode } from '#contracts';
import type { Json, JsonObject } from '#json';
import { nodeIdsIn, placeholdersIn, systemScope } from '#placeholders';
import { combine, type Restricted } from '#visibility';
import type { Change } from '../change';
import type { ActiveTurn, Run, RunNode, RunPlan } from '../state';
import { effectiveVariables, systemContext } from '../variables';
import { readNodeOutput } from './run';

/** A run within one change, with its plan read, and each node's definition beside its state. */
export interface OpenRun {
  turn: ActiveTurn;
  run: Run;
  plan: RunPlan;
  nodes: Map<string, PlannedNode>;
  /** These are worked out when first needed, once for all the calls that start together. */
  input?: Promise<Restricted>;
  variables?: Restricted<JsonObject>;
  callScope?: VariableScope;
}

export interface PlannedNode {
  definition: WorkflowNode;
  needs: string[];
  position: number;
  state: RunNode;
  /** Kept once read, for all the nodes that name it. */
  output?: Promise<Restricted>;
}

export function plannedNodes(plan: RunPlan, run: Run): Map<string, PlannedNode> {
  return new Map(
    plan.nodes.map(({ definition, needs }, position) => [
      definition.id,
      { definition, needs, position, state: run.nodes[position] as RunNode },
    ]),
  );
}

/** What the template's placeholders can name. */
export async function readScope(
  change: Change,
  open: OpenRun,
  template: Json,
): Promise<Restricted<JsonObject>> {
  return withCurrentValues(change, open, await readFixedScope(change, open, template));
}

/** The part of a scope that never changes: the input, and those outputs that the template names. */
export async function readFixedScope(
  { payloads }: Change,
  open: OpenRun,
  template: Json,
): Promise<Restricted<JsonObject>> {
  const outputs = succeededNodesIn(open, template).map(async ([id, node]): Promise<[string, Restricted]> => [
    id,
    await (node.output ??= readNodeOutput(payloads, node.state)),
  ]);
  return combine([
    ['nodes', combine(await Promise.all(outputs))],
    ['input', await (open.input ??= payloads.read(open.run.input))],
  ]);
}

/** Gives the reason where the template names a loop's outputs that were not kept. */
export function omittedOutputIn(open: OpenRun, template: Json): Failure | undefined {
  const [id] = succeededNodesIn(open, template).find(([, { state }]) => state.loop?.isOutputOmitted) ?? [];
  if (id === undefined) return undefined;
  const message = `The outputs of a run may take ${LIMITS.turnCallsBytes} bytes together, so those of the loop "${id}" were not kept, and no placeholder can name them.`;
  return { code: 'too_large', message };
}

function succeededNodesIn({ nodes }: OpenRun, template: Json): [string, PlannedNode][] {
  const namesAll = placeholdersIn(template).includes('nodes');
  const ids = new Set(namesAll ? nodes.keys() : nodeIdsIn(template));
  return [...nodes].filter(([id, node]) => ids.has(id) && node.state.status === 'succeeded');
}

/** Adds the variables and the time. */
export async function withCurrentValues(
  { state, payloads, now }: Change,
  open: OpenRun,
  { full, visible }: Restricted<JsonObject>,
): Promise<Restricted<JsonObject>> {
  const { agentVariables, timeZone } = open.plan;
  open.variables ??= effectiveVariables(await payloads.read(state.variables), agentVariables);
  return combine([
    ['nodes', { full: full.nodes ?? {}, visible: visible && (visible.nodes ?? {}) }],
    ['input', { full: full.input ?? {}, visible: visible && (visible.input ?? {}) }],
    ['vars', open.variables],
    ['system', { full: systemScope(systemContext(state, timeZone), now) }],
  ]);
}
