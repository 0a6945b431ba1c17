import type { Workflow, WorkflowNode } from '#contracts';
import { isJsonObject, type Json } from '#json';
import { needsOf, nodeIdsIn, placeholdersIn, templatesOf } from '#placeholders';
import { unlessEmpty } from '../../definitions/emptiness';
import { freeName } from '../../definitions/names';
import { withKey } from '../../definitions/parameters';
import { renamePlaceholders } from '../../definitions/renaming';
import type { Point, Positions } from '../../graph/layout';

export type WorkflowBody = Omit<Workflow, 'name' | 'version' | 'created_at'>;

/** The two ends of the graph. No node's id has a colon. */
export const INPUT = ':input';
export const OUTPUT = ':output';

/** Leaves room for a number within the 64 characters of an id. */
const LONGEST_STEM = 60;

export function idsOf({ nodes }: WorkflowBody): string[] {
  return nodes.map(({ id }) => id);
}

export function freeId(workflow: WorkflowBody, name: string): string {
  return freeName(name.replace(/[^\w-]/g, '_').slice(0, LONGEST_STEM), idsOf(workflow));
}

export function kindOf(node: WorkflowNode): 'tool' | 'model' | 'agent' | 'wait' {
  return node.wait ? 'wait' : node.tool ? 'tool' : node.model ? 'model' : 'agent';
}

/** The names after `{<scope>.` in the placeholders. */
export function namesRead(template: Json, scope: 'input' | 'vars'): string[] {
  const names = placeholdersIn(template).flatMap((path) => {
    const [first, second = ''] = path.split(/[.[]/);
    return first === scope ? [second] : [];
  });
  return [...new Set(names)];
}

/** The node and all that wait for it, directly or not. It can wait for none of them. */
export function downstreamOf({ nodes }: WorkflowBody, id: string): Set<string> {
  const needs = nodes.map((node) => [node.id, needsOf(node)] as const);
  const found = new Set([id]);
  for (const one of found) for (const [other, needed] of needs) if (needed.includes(one)) found.add(other);
  return found;
}

export function changeNode(workflow: WorkflowBody, id: string, fields: Partial<WorkflowNode>): WorkflowBody {
  return {
    ...workflow,
    nodes: workflow.nodes.map((node) => (node.id === id ? { ...node, ...fields } : node)),
  };
}

/** Makes every placeholder that starts with the path `from` start with `to`. */
export function renamePath(workflow: WorkflowBody, from: string, to: string): WorkflowBody {
  const renamed = <T>(template: T): T => renamePlaceholders(template, from, to);
  const nodes = workflow.nodes.map((node) => ({
    ...node,
    arguments: renamed(node.arguments),
    prompt: renamed(node.prompt),
    when: node.when && { ...node.when, value: renamed(node.when.value) },
    for_each: renamed(node.for_each),
    wait: renamed(node.wait),
  }));
  return { ...workflow, nodes, output: renamed(workflow.output) };
}

/** Also updates every placeholder and `needs` that names the node. */
export function renameNode(workflow: WorkflowBody, old: string, id: string): WorkflowBody {
  const renamed = (given: string): string => (given === old ? id : given);
  const nodes = workflow.nodes.map((node) => ({
    ...node,
    id: renamed(node.id),
    needs: node.needs?.map(renamed),
  }));
  return renamePath({ ...workflow, nodes }, `nodes.${old}`, `nodes.${id}`);
}

export function moveNode(workflow: WorkflowBody, id: string, position: Point): WorkflowBody {
  if (id === INPUT) return { ...workflow, input_position: position };
  return id === OUTPUT ? { ...workflow, output_position: position } : changeNode(workflow, id, { position });
}

/** What `positions` lacks is arranged automatically. */
export function withPositions(workflow: WorkflowBody, positions: Positions): WorkflowBody {
  return {
    ...workflow,
    nodes: workflow.nodes.map((node) => ({ ...node, position: positions.get(node.id) })),
    input_position: positions.get(INPUT),
    output_position: positions.get(OUTPUT),
  };
}

/** Placeholders that name it stay, for the user to map anew. The canvas marks them. */
export function removeNode(workflow: WorkflowBody, id: string): WorkflowBody {
  const nodes = workflow.nodes
    .filter((node) => node.id !== id)
    .map((node) => ({ ...node, needs: needsBut(node, id) }));
  return { ...workflow, nodes };
}

/** Gives the reason instead where the arrow cannot be drawn. */
export function connect(workflow: WorkflowBody, from: string, to: string): WorkflowBody | string {
  if (from === INPUT) return 'Every node can read the input. Choose Map beside one of its arguments.';
  if (to === OUTPUT) return connectOutput(workflow, from);
  if (from === to) return 'A node cannot wait for itself.';
  if (downstreamOf(workflow, to).has(from))
    return `${from} already waits for ${to}, so this would be a cycle.`;
  const node = workflow.nodes.find(({ id }) => id === to)!;
  return needsOf(node).includes(from)
    ? workflow
    : changeNode(workflow, to, { needs: [...(node.needs ?? []), from] });
}

function connectOutput(workflow: WorkflowBody, from: string): WorkflowBody | string {
  const { output } = workflow;
  const whole = `{nodes.${from}}`;
  if (output === undefined) return { ...workflow, output: whole };
  if (nodeIdsIn(output).includes(from)) return workflow;
  if (!isJsonObject(output))
    return 'The output is one value. Select it to change that, or to give it fields.';
  return { ...workflow, output: withKey(output, freeName(from, Object.keys(output)), whole) };
}

/** Gives the reason instead where the arrow comes from a mapping. */
export function disconnect(workflow: WorkflowBody, from: string, to: string): WorkflowBody | string {
  const node = workflow.nodes.find(({ id }) => id === to);
  if (!node) return 'This arrow follows from the output. Select that to change it.';
  if (from === INPUT) return `This arrow stays while ${to} reads the input or waits for nothing else.`;
  if (nodeIdsIn(templatesOf(node)).includes(from))
    return `${to} reads {nodes.${from}}. Change that mapping first.`;
  return changeNode(workflow, to, { needs: needsBut(node, from) });
}

function needsBut({ needs = [] }: WorkflowNode, id: string): string[] | undefined {
  return unlessEmpty(needs.filter((other) => other !== id));
}
