import { Bot, Clock, LogIn, LogOut, type LucideIcon, Puzzle, Repeat, Sparkles, Wrench } from 'lucide-react';
import type { NodeProgress, WorkflowNode } from '#contracts';
import { ownValue } from '#json';
import { needsOf, nodeIdsIn, templatesOf } from '#placeholders';
import { named, namesOf } from '../../definitions/library';
import { parametersOf } from '../../definitions/parameters';
import type { GraphLink, GraphNode } from '../../graph/shapes';
import { Badge, sentenceOf, type Tone } from '../../kit';
import { faultsOf } from './faults';
import { ItemProgress, NodeBadge, WaitsUntil } from './node-progress';
import { hasLosses } from './run-outcome';
import { summaryOfWait } from './wait-text';
import { idsOf, INPUT, kindOf, namesRead, OUTPUT, type WorkflowBody } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

export const ICONS = {
  tool: Wrench,
  plugin: Puzzle,
  model: Sparkles,
  agent: Bot,
  wait: Clock,
} satisfies Record<string, LucideIcon>;

const BORDERS: Partial<Record<NodeProgress['status'], Tone>> = {
  running: 'accent',
  succeeded: 'success',
  failed: 'danger',
  unknown: 'warning',
  awaiting_approval: 'warning',
  awaiting_connection: 'warning',
};

function marksOfProgress(progress: NodeProgress): Partial<GraphNode> {
  const { status, items, wait_until } = progress;
  const until = status === 'running' && wait_until && <WaitsUntil time={wait_until} />;
  return {
    tone: status === 'succeeded' && hasLosses(items) ? 'warning' : BORDERS[status],
    badge: <NodeBadge progress={progress} />,
    footer: items ? <ItemProgress items={items} /> : until,
  };
}

export function nodesOfWorkflow(props: WorkflowProps): GraphNode[] {
  const { draft } = props.editing;
  const { nodes, parameters, output, input_position, output_position } = draft.value;
  const marked = (id: string): Partial<GraphNode> => {
    const progress = ownValue(props.trials.watched.run?.nodes, id);
    // What is saved can run despite a doubtful mapping, and its run must then be seen.
    if (faultsOf(id, props).length > 0 && (draft.isDirty || !progress))
      return { tone: 'danger', badge: <Badge tone="danger">Needs a fix</Badge> };
    return progress ? marksOfProgress(progress) : {};
  };
  const cardOf = (node: WorkflowNode): GraphNode => {
    const kind = kindOf(node);
    const look = named(props.library.tools, node.tool)?.target?.type === 'builtin' ? 'plugin' : kind;
    const what =
      kind === 'wait' ? summaryOfWait(node.wait!) : node[kind] === node.id ? sentenceOf(look) : node[kind];
    const isLoop = node.for_each !== undefined;
    return {
      id: node.id,
      title: node.id,
      detail: [what, isLoop && 'for each', node.when && 'conditional'].filter(Boolean).join(', '),
      icon: isLoop ? Repeat : ICONS[look],
      position: node.position,
      ...marked(node.id),
    };
  };
  const inputs = namesOf(parametersOf(parameters)).join(', ') || 'No parameters';
  const given = output === undefined ? 'From the last node' : 'Mapped';
  return [
    { id: INPUT, title: 'Input', detail: inputs, icon: LogIn, position: input_position, noWayIn: true },
    ...nodes.map(cardOf),
    {
      id: OUTPUT,
      title: 'Output',
      detail: given,
      icon: LogOut,
      position: output_position,
      noWayOut: true,
      ...marked(OUTPUT),
    },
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
