import {
  handoffToolName,
  SEARCH_TOOL_NAME,
  type ToolPattern,
  transitionToolName,
  matchesTool,
  type ToolLabel,
} from '#contracts';
import { type AgentBody, type LocatedEntry, type LocatedPattern } from './entries';
import { locateEntries, locatePatterns, patternsOfAgent } from './entries';

/** The entries that hold in general, or in one state. A state's follow the general ones, which it has too. */
export interface ToolScope {
  /** Absent in the general scope. */
  state?: string;
  /** The path of its own list. */
  field: string;
  named: LocatedEntry[];
  patterns: LocatedPattern[];
  /** The end of `patterns` that a state adds. */
  statePatterns: LocatedPattern[];
  /** Whether the model has `search_tools`. */
  searches: boolean;
  /** The names of the agent's own offers, such as a hand-off. No pattern reaches a tool that has one. */
  taken: Set<string>;
}

export type Reach = 'offered' | 'searchable';

/** The general scope, and then each state's. */
export function scopesOf(agent: AgentBody): [ToolScope, ...ToolScope[]] {
  const { states = [], handoffs = [] } = agent;
  const taken = new Set([
    ...handoffs.map(handoffToolName),
    ...states.flatMap(({ edges = [] }) => edges.map(({ to }) => transitionToolName(to))),
    ...(hasSearch(patternsOfAgent(agent)) ? [SEARCH_TOOL_NAME] : []),
  ]);
  const named = locateEntries(agent.tools, 'tools');
  const patterns = locatePatterns(agent.tools, 'tools');
  return [
    { field: 'tools', named, patterns, statePatterns: [], searches: hasSearch(patterns), taken },
    ...states.map(({ name: state, tools }, index): ToolScope => {
      const field = `states[${index}].tools`;
      const statePatterns = locatePatterns(tools, field);
      const all = [...patterns, ...statePatterns];
      const allNamed = [...named, ...locateEntries(tools, field)];
      return { state, field, named: allNamed, patterns: all, statePatterns, searches: hasSearch(all), taken };
    }),
  ];
}

export function hasSearch(patterns: LocatedPattern[]): boolean {
  return patterns.some(({ pattern }) => pattern.search);
}

export function entryFor({ named }: ToolScope, name: string): LocatedEntry | undefined {
  return named.find(({ entry }) => entry.name === name);
}

export function patternsFor(patterns: LocatedPattern[], tool: ToolLabel): LocatedPattern[] {
  return patterns.filter(({ pattern }) => matchesTool(pattern.match, tool));
}

export function reachOf(scope: ToolScope, tool: ToolLabel): Reach | undefined {
  if (entryFor(scope, tool.name)) return 'offered';
  const matched = patternsFor(scope.patterns, tool);
  if (matched.length === 0 || scope.taken.has(tool.name)) return undefined;
  // A state cannot take away what is offered in general.
  const general = matched.filter((located) => !scope.statePatterns.includes(located));
  return (general.length > 0 && !isSearched(general)) || !isSearched(matched) ? 'offered' : 'searchable';
}

/** The last that says so decides, so a pattern that only adds overrides leaves a tool searchable. */
function isSearched(matched: LocatedPattern[]): boolean {
  return matched.reduce((before, { pattern }) => searchSettingOf(pattern) ?? before, false);
}

/** A pattern with nothing but `match` can only be meant to offer its tools. */
function searchSettingOf(pattern: ToolPattern): boolean | undefined {
  return Object.keys(pattern).length === 1 ? false : pattern.search;
}
