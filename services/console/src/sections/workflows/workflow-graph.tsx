import { Bot, LogIn, LogOut, type LucideIcon, Puzzle, Sparkles, Wrench } from 'lucide-react';
import type { NodeProgress, WorkflowNode } from '#contracts';
import { ownValue } from '#json';
import { needsOf, nodeIdsIn } from '#placeholders';
import { named, namesOf } from '../../definitions/library';
import { parametersOf } from '../../definitions/parameters';
import type { GraphLink, GraphNode } from '../../graph/shapes';
import { Badge, StatusBadge, type Tone } from '../../kit';
import { idsOf, INPUT, namesRead, OUTPUT, templatesOf, type WorkflowBody } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

export const ICONS = { tool: Wrench, plugin: Puzzle, model: Sparkles, agent: Bot } satisfies Record<
  string,
  LucideIcon
>;

const BORDERS: Partial<Record<NodeProgress['status'], Tone>> = {
  running: 'accent',
  succeeded: 'success',
  failed: 'danger',
  unknown: 'warning',
  awaiting_approval: 'warning',
  awaiting_connection: 'warning',
};

export function kindOf(node: WorkflowNode): 'tool' | 'model' | 'agent' {
  return node.tool ? 'tool' : node.model ? 'model' : 'agent';
}

/** Why a node, or the output, cannot be saved as it is. */
export function faultOf(id: string, { editing }: WorkflowProps): string | undefined {
  const workflow = editing.draft.value;
  const ids = idsOf(workflow);
  const node = workflow.nodes[ids.indexOf(id)];
  const missing = (node ? needsOf(node) : nodeIdsIn(workflow.output ?? null)).find(
    (other) => !ids.includes(other),
  );
  if (missing) return `It reads {nodes.${missing}}, but no node has that id.`;
  return editing.errorOf(node ? `nodes[${ids.indexOf(id)}]` : 'output');
}

export function nodesOfWorkflow(props: WorkflowProps): GraphNode[] {
  const { nodes, parameters, output } = props.editing.draft.value;
  const marked = (id: string): Partial<GraphNode> => {
    if (faultOf(id, props)) return { tone: 'danger', badge: <Badge tone="danger">Needs a fix</Badge> };
    const status = ownValue(props.trials.watched.run?.nodes, id)?.status;
    return status ? { tone: BORDERS[status], badge: <StatusBadge status={status} /> } : {};
  };
  const cardOf = (node: WorkflowNode): GraphNode => {
    const kind = kindOf(node);
    const isPlugin = named(props.library.tools, node.tool)?.target?.type === 'builtin';
    const what =
      node[kind] === node.id
        ? isPlugin
          ? 'Plugin'
          : kind.replace(/^./, (first) => first.toUpperCase())
        : node[kind];
    const detail = [what, node.when && 'conditional'].filter(Boolean).join(', ');
    return {
      id: node.id,
      title: node.id,
      detail,
      icon: ICONS[isPlugin ? 'plugin' : kind],
      ...marked(node.id),
    };
  };
  const inputs = namesOf(parametersOf(parameters)).join(', ') || 'No parameters';
  const given = output === undefined ? 'From the last node' : 'Mapped';
  return [
    { id: INPUT, title: 'Input', detail: inputs, icon: LogIn, noWayIn: true },
    ...nodes.map(cardOf),
    { id: OUTPUT, title: 'Output', detail: given, icon: LogOut, noWayOut: true, ...marked(OUTPUT) },
  ];
}

/** A dashed arrow carries no mapped value. */
export function linksOfWorkflow(workflow: WorkflowBody): GraphLink[] {
  const { nodes, output } = workflow;
  const ids = idsOf(workflow);
  const link = (from: string, to: string, dashed: boolean): GraphLink => {
    const [start, end] = [from, to].map((id) => id.replace(':', 'the '));
    return { from, to, dashed, description: `Arrow from ${start} to ${end}` };
  };
  const into = (node: WorkflowNode): GraphLink[] => {
    const read = nodeIdsIn(templatesOf(node));
    const needs = needsOf(node).filter((id) => ids.includes(id));
    const readsInput = namesRead(templatesOf(node), 'input').length > 0;
    const fromInput = readsInput || needs.length === 0 ? [link(INPUT, node.id, !readsInput)] : [];
    return [...fromInput, ...needs.map((id) => link(id, node.id, !read.includes(id)))];
  };
  const last =
    output === undefined ? [ids.at(-1) ?? INPUT] : nodeIdsIn(output).filter((id) => ids.includes(id));
  return [...nodes.flatMap(into), ...last.map((id) => link(id, OUTPUT, output === undefined))];
}
