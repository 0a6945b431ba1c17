import {
  type Agent,
  type AgentState,
  type AgentToolEntry,
  isToolPattern,
  matchesTool,
  type ToolPattern,
  type Edge,
  type Tool,
  type ToolEntry,
  transitionToolName,
} from '#contracts';
import { unlessEmpty } from '../../definitions/emptiness';
import { isImplicit } from '../../definitions/library';

export type AgentBody = Omit<Agent, 'name' | 'version' | 'created_at'>;
export type FullEntry = Exclude<ToolEntry, string>;

export function fullEntry(entry: ToolEntry): FullEntry {
  return typeof entry === 'string' ? { name: entry } : entry;
}

/** Without those that patterns match. */
export function entryNames(entries: readonly AgentToolEntry[] = []): string[] {
  return entries.flatMap((entry) => (isToolPattern(entry) ? [] : fullEntry(entry).name));
}

/** The general entries, and those of one state or of all. */
export function entriesOf({ tools = [], states = [] }: AgentBody, state?: AgentState): AgentToolEntry[] {
  return [...tools, ...(state ? [state] : states).flatMap((one) => one.tools ?? [])];
}

/** The tools that `entriesOf` names. A step may name each only once. */
export function toolNamesOf(agent: AgentBody, state?: AgentState): string[] {
  return [...new Set(entryNames(entriesOf(agent, state)))];
}

export function toolsMatching(pattern: ToolPattern, tools: readonly Tool[]): Tool[] {
  return tools.filter((tool) => !isImplicit(tool) && matchesTool(pattern.match, tool));
}

/** Those that patterns offer in every request. The last pattern that says whether to search decides. */
export function toolsOfferedByPatterns(entries: readonly AgentToolEntry[], tools: readonly Tool[]): Tool[] {
  const patterns = entries.filter(isToolPattern);
  return tools.filter((tool) => {
    const matching = patterns.filter((pattern) => matchesTool(pattern.match, tool));
    return (
      !isImplicit(tool) &&
      matching.length > 0 &&
      !matching.findLast(({ search }) => search !== undefined)?.search
    );
  });
}

/** The tool's newest version, if the entry is pinned to an older one. */
export function newerVersion(entry: AgentToolEntry, tools: readonly Tool[]): number | undefined {
  if (isToolPattern(entry)) return undefined;
  const { name, version } = fullEntry(entry);
  const newest = tools.find((tool) => tool.name === name)?.version;
  return version && newest && newest > version ? newest : undefined;
}

/** Every entry that the agent has: in general, in each state and at the opening. */
export function allEntriesOf(agent: AgentBody): AgentToolEntry[] {
  return [...entriesOf(agent), ...(agent.on_start ?? [])];
}

/** Moves each of the agent's pins to the version that is among `tools`. */
export function withNewestPins(agent: AgentBody, tools: readonly Tool[]): AgentBody {
  const moved = <Entry extends AgentToolEntry>(entries: Entry[] | undefined): Entry[] | undefined =>
    entries?.map((entry) => {
      const version = newerVersion(entry, tools);
      return version && typeof entry === 'object' ? { ...entry, version } : entry;
    });
  return {
    ...agent,
    tools: moved(agent.tools),
    on_start: moved(agent.on_start),
    states: agent.states?.map((state) => ({ ...state, tools: moved(state.tools) })),
  };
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
