import { type AgentState, handoffToolName, isToolPattern, type Tool, transitionToolName } from '#contracts';
import { named, namesOf } from '../../definitions/library';
import type { Described } from '../../definitions/picker';
import { mentionsIn } from '../../definitions/template-editor';
import { type AgentBody, entriesOf, entryNames, toolNamesOf, toolsMatching } from './agent-edits';
import { toolsOfferedByPatterns } from './agent-edits';

/** The transitions out of these states, and the hand-offs, by the names that a model calls them. */
export function movesOf({ handoffs = [] }: AgentBody, states: readonly AgentState[]): Described[] {
  const edges = states.flatMap((state) => state.edges ?? []);
  return [
    ...edges.map(({ to }) => ({ name: transitionToolName(to), description: 'A transition' })),
    ...handoffs.map((name) => ({ name: handoffToolName(name), description: 'A hand-off' })),
  ];
}

/** All that the model may call in one state or, without one, in any. */
export function namesOfferedBy(agent: AgentBody, tools: readonly Tool[], state?: AgentState): string[] {
  const matched = toolsOfferedByPatterns(entriesOf(agent, state), tools);
  const moves = movesOf(agent, state ? [state] : (agent.states ?? []));
  return [...toolNamesOf(agent, state), ...namesOf(matched), ...namesOf(moves)];
}

export interface StrayMention {
  name: string;
  /** Whose prompt has it. Undefined for the agent's own. */
  state?: string;
}

/** Mentions of a tool, a transition or a hand-off that the model is not given there. Other "@" text is only text. */
export function strayMentionsOf(agent: AgentBody, tools: readonly Tool[]): StrayMention[] {
  const isMove = (name: string): boolean =>
    [transitionToolName(''), handoffToolName('')].some((start) => name.startsWith(start));
  return [undefined, ...(agent.states ?? [])].flatMap((state) => {
    const mentions = mentionsIn((state ?? agent).prompt ?? '').filter(
      (name) => isMove(name) || named(tools, name),
    );
    if (mentions.length === 0) return [];
    const offered = namesOfferedBy(agent, tools, state);
    const patterns = entriesOf(agent, state).filter(isToolPattern);
    const isSearched = (name: string): boolean =>
      patterns.some((pattern) => named(toolsMatching(pattern, tools), name));
    return mentions
      .filter((name) => !offered.includes(name) && !isSearched(name))
      .map((name) => ({ name, state: state?.name }));
  });
}

/** Says how the agent still reaches tools that have been taken off one of its lists. */
export function remainingUses(
  agent: AgentBody,
  removed: readonly string[],
  tools: readonly Tool[],
): string[] {
  const patterns = entriesOf(agent).filter(isToolPattern);
  return removed.flatMap((name) => {
    const pattern = patterns.find((one) => named(toolsMatching(one, tools), name));
    const states = (agent.states ?? []).filter((state) => entryNames(state.tools).includes(name));
    return [
      ...(entryNames(agent.on_start).includes(name) ? [`${name} still runs at the opening.`] : []),
      ...states.map((state) => `The state ${state.name} still has ${name}.`),
      ...(pattern
        ? [`The pattern ${pattern.match} still offers ${name}, without the removed settings.`]
        : []),
    ];
  });
}
