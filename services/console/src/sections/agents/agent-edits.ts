import {
  type Agent,
  type AgentState,
  type Edge,
  type Tool,
  type ToolEntry,
  transitionToolName,
} from '#contracts';
import { unlessEmpty } from '../../definitions/emptiness';

export type AgentBody = Omit<Agent, 'name' | 'version' | 'created_at'>;
export type FullEntry = Exclude<ToolEntry, string>;

export function fullEntry(entry: ToolEntry): FullEntry {
  return typeof entry === 'string' ? { name: entry } : entry;
}

export function entryNames(entries: readonly ToolEntry[] = []): string[] {
  return entries.map((entry) => fullEntry(entry).name);
}

/** The general tools, and those of one state or of all. A step may offer each only once. */
export function toolNamesOf({ tools = [], states = [] }: AgentBody, state?: AgentState): string[] {
  const own = (state ? [state] : states).flatMap((one) => one.tools ?? []);
  return [...new Set(entryNames([...tools, ...own]))];
}

/** The tool's newest version, if the entry is pinned to an older one. */
export function newerVersion(entry: ToolEntry, tools: readonly Tool[]): number | undefined {
  const { name, version } = fullEntry(entry);
  const newest = tools.find((tool) => tool.name === name)?.version;
  return version && newest && newest > version ? newest : undefined;
}

export function withState(
  agent: AgentBody,
  name: string,
  change: (state: AgentState) => Partial<AgentState>,
): AgentBody {
  const states = agent.states?.map((state) => (state.name === name ? { ...state, ...change(state) } : state));
  return { ...agent, states };
}

export function addState(agent: AgentBody, name: string): AgentBody {
  return {
    ...agent,
    starting_state: agent.starting_state ?? name,
    states: [...(agent.states ?? []), { name }],
  };
}

/** Also updates transitions, and mentions of them in prompts. */
export function renameState(agent: AgentBody, old: string, name: string): AgentBody {
  const renamed = (given: string): string => (given === old ? name : given);
  const inPrompt = (prompt?: string): string | undefined =>
    prompt?.replace(/@([\w.-]*\w)/g, (mention, word) =>
      word === transitionToolName(old) ? `@${transitionToolName(name)}` : mention,
    );
  return {
    ...agent,
    prompt: inPrompt(agent.prompt),
    starting_state: agent.starting_state && renamed(agent.starting_state),
    states: agent.states?.map((state) => ({
      ...state,
      name: renamed(state.name),
      prompt: inPrompt(state.prompt),
      edges: state.edges?.map((edge) => ({ ...edge, to: renamed(edge.to) })),
    })),
  };
}

export function removeState(agent: AgentBody, name: string): AgentBody {
  const states = (agent.states ?? [])
    .filter((state) => state.name !== name)
    .map((state) => ({ ...state, edges: edgesBut(state, name) }));
  const starting_state = agent.starting_state === name ? states[0]?.name : agent.starting_state;
  return { ...agent, starting_state, states: unlessEmpty(states) };
}

export function addTransition(agent: AgentBody, from: string, to: string): AgentBody {
  return withState(agent, from, ({ edges = [] }) =>
    edges.some((edge) => edge.to === to) ? {} : { edges: [...edges, { to }] },
  );
}

export function changeTransition(
  agent: AgentBody,
  from: string,
  to: string,
  fields: Partial<Edge>,
): AgentBody {
  return withState(agent, from, ({ edges }) => ({
    edges: edges?.map((edge) => (edge.to === to ? { ...edge, ...fields } : edge)),
  }));
}

export function removeTransition(agent: AgentBody, from: string, to: string): AgentBody {
  return withState(agent, from, (state) => ({ edges: edgesBut(state, to) }));
}

export function removeHandoff(agent: AgentBody, name: string): AgentBody {
  return { ...agent, handoffs: unlessEmpty((agent.handoffs ?? []).filter((other) => other !== name)) };
}

function edgesBut({ edges = [] }: AgentState, to: string): Edge[] | undefined {
  return unlessEmpty(edges.filter((edge) => edge.to !== to));
}
