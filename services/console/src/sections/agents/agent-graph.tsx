import { Bot, CircleDot, Forward } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentState } from '#contracts';
import type { GraphLink, GraphNode } from '../../graph/shapes';
import { Badge } from '../../kit';
import type { AgentBody } from './agent-edits';
import type { AgentProps } from './agent-props';
import { lostVariables, variablesReadIn } from './state-variables';

export const ROOT = 'root';
export const stateId = (name: string): string => `state:${name}`;
export const handoffId = (name: string): string => `handoff:${name}`;

/** The name in the id of a state or a hand-off. */
export function nameIn(id: string): string {
  return id.slice(id.indexOf(':') + 1);
}

export function graphOfAgent({ editing, library }: AgentProps): { nodes: GraphNode[]; links: GraphLink[] } {
  const agent = editing.draft.value;
  const { states = [], handoffs = [], starting_state: start } = agent;
  const reached = reachedStates(agent);
  const lost = lostVariables(editing.draft.readBase(), agent);
  const lostBadge = (state?: AgentState): ReactNode =>
    variablesReadIn(agent, state, library.tools).some((name) => lost.includes(name)) && (
      <Badge tone="danger">Needs a fix</Badge>
    );
  const nodes: GraphNode[] = [
    {
      id: ROOT,
      title: editing.name,
      detail: 'This agent',
      icon: Bot,
      noWayIn: true,
      isFixed: true,
      badge: lostBadge(),
    },
    ...states.map((state, index): GraphNode => {
      const { name, prompt, position } = state;
      const isRefused = editing.errorOf(`states[${index}]`);
      const badge = isRefused ? (
        <Badge tone="danger">Refused</Badge>
      ) : (
        lostBadge(state) || (!reached.has(name) && <Badge tone="warning">No way in</Badge>)
      );
      return {
        id: stateId(name),
        title: name,
        detail: prompt?.slice(0, 80) || 'No prompt',
        icon: CircleDot,
        position,
        badge,
      };
    }),
    ...handoffs.map((name): GraphNode => {
      const badge = !library.agents.some((other) => other.name === name) && (
        <Badge tone="warning">No such agent</Badge>
      );
      return {
        id: handoffId(name),
        title: name,
        detail: 'Another agent',
        icon: Forward,
        noWayOut: true,
        isFixed: true,
        badge,
      };
    }),
  ];
  const links: GraphLink[] = [
    ...(start
      ? [{ from: ROOT, to: stateId(start), label: 'Starts in', description: `Starts in ${start}` }]
      : []),
    ...states.flatMap(({ name, edges = [] }) =>
      edges.map(({ to, description }) => ({
        from: stateId(name),
        to: stateId(to),
        label: description,
        description: `Transition from ${name} to ${to}`,
      })),
    ),
    ...handoffs.map((name) => ({
      from: ROOT,
      to: handoffId(name),
      label: 'Hands off to',
      description: `Hand-off to ${name}`,
      dashed: true,
    })),
  ];
  return { nodes, links };
}

export function withoutPositions(agent: AgentBody): AgentBody {
  return { ...agent, states: agent.states?.map(({ position, ...state }) => state) };
}

function reachedStates({ states = [], starting_state }: AgentBody): Set<string | undefined> {
  const reached = new Set([starting_state]);
  for (const name of reached) {
    for (const { to } of states.find((state) => state.name === name)?.edges ?? []) reached.add(to);
  }
  return reached;
}
