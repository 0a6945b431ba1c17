import { derivedId, type Failure, hasCallEnded, LIMITS, ToolbusError } from '#contracts';
import type { WorkflowSetup } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { needsOf } from '#placeholders';
import { checkArgumentCount, checkValueAsync, describeProblems, dropOptionalNullsAsync } from '#schema';
import type { Restricted } from '#visibility';
import { NESTED_INLINE_BYTES, type Payloads } from '../payloads';
import type { ActiveTurn, AgentSettings, Run, RunNode } from '../state';
import { nodeTypeOf } from './node-types';

export async function checkedInput(
  { definition: { parameters = {} } }: WorkflowSetup,
  given: JsonObject = {},
): Promise<JsonObject> {
  checkArgumentCount(given);
  const input = await dropOptionalNullsAsync(parameters, given);
  const errors = await checkValueAsync(parameters, input);
  if (errors.length === 0) return input;
  const detail = `The input does not fit the workflow's parameters: ${describeProblems(errors)}`;
  throw new ToolbusError('invalid_arguments', detail, { errors });
}

export function newRun(
  payloads: Payloads,
  { definition, tools }: WorkflowSetup,
  input: Restricted,
  agent: AgentSettings = {},
): Run {
  const { name, version, output, nodes } = definition;
  const plan = {
    ...agent,
    workflow: { name, version, output },
    nodes: nodes.map((node) => ({ definition: node, needs: needsOf(node) })),
    tools: tools.map((tool) => ({
      name: tool.name,
      tool: payloads.store('tool', tool, NESTED_INLINE_BYTES),
    })),
  };
  return {
    plan: payloads.store('run_plan', plan),
    input: payloads.store('restricted', input),
    nodes: nodes.map((node) => ({ type: nodeTypeOf(node), status: 'pending', calls: [] })),
    insertedBytes: 0,
    outputBytes: 0,
  };
}

/** A run of one node. Those that it needs count as having given `outputs`, or else `null`. */
export function nodeTestRun(
  payloads: Payloads,
  setup: WorkflowSetup,
  id: string,
  input: JsonObject,
  outputs: JsonObject,
): Run {
  const tested = setup.definition.nodes.filter((node) => node.id === id);
  const needs = tested.flatMap(needsOf);
  const needed = setup.definition.nodes.filter((node) => needs.includes(node.id));
  const definition = { ...setup.definition, output: undefined, nodes: [...needed, ...tested] };
  const run = newRun(payloads, { ...setup, definition }, { full: input });
  needed.forEach((node, position) => {
    const assumedOutput = payloads.store('json', ownValue(outputs, node.id) ?? null);
    Object.assign(run.nodes[position] as RunNode, { status: 'succeeded', assumedOutput });
  });
  return { ...run, isNodeTest: true };
}

export function nestingRefusal(above: string[] = [], name: string): Failure | undefined {
  if (!above.includes(name) && above.length < LIMITS.nesting) return undefined;
  const rule = `Nothing may run inside itself, or more than ${LIMITS.nesting} deep`;
  return { code: 'nesting_limit', message: `${rule}: ${[...above, name].join(' > ')}.` };
}

export function hasNodeEnded({ status }: RunNode): boolean {
  return status === 'skipped' || (status !== 'pending' && hasCallEnded(status));
}

/** The id of a node's call, or with another seed its outgoing Idempotency-Key. */
export function nodeCallId(seed: string, nodeId: string, index: number): string {
  return index === 0 ? derivedId(seed, 'node', nodeId) : derivedId(seed, 'node', nodeId, index);
}

export function hasStopped(turn: ActiveTurn, run: Run): boolean {
  return run.failure !== undefined || turn.stopping !== undefined;
}

export async function readNodeOutput(
  payloads: Payloads,
  { calls: [call], assumedOutput, loop }: RunNode,
  isVisibleWanted = true,
): Promise<Restricted> {
  const whole = assumedOutput ?? loop?.output;
  const visible = isVisibleWanted ? (loop ?? call)?.visibleOutput : undefined;
  const outcome = call?.outcome && (await payloads.read(call.outcome));
  return {
    full: whole ? await payloads.read(whole) : (outcome?.output ?? null),
    visible: visible && (await payloads.read(visible)),
  };
}
