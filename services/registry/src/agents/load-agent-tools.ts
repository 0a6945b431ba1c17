import type { EffectiveTool } from '#contracts';
import { type AddedTool, checkConversationEntry } from '../resolving/conversation-tools';
import type { TenantRows } from '../storage/transactions';
import { type FindTool, loadTools } from '../tools/load-tools';
import { type AgentBody, entriesOfAgent, type LocatedEntry, locateEntries } from './entries';
import { applyOverrides, toolOfEntry } from './overrides';
import { listOfferedMatches } from './pattern-limits';
import { applyEntry, applyPatterns, withPatterns } from './pattern-overrides';
import { patternsFor, scopesOf, type ToolScope } from './tool-scope';

/** All that an agent offers without a search, with its overrides. */
export interface AgentTools {
  tools: EffectiveTool[];
  /** What each state adds, and the general tools that its patterns change. */
  states: { scope: ToolScope; tools: EffectiveTool[] }[];
  on_start: EffectiveTool[];
  /** The same tools as they are saved. */
  findTool: FindTool;
}

/** `added` are a conversation's own, which count as general. */
export async function loadAgentTools(
  rows: TenantRows,
  agent: AgentBody,
  added: AddedTool[] = [],
): Promise<AgentTools> {
  const [general, ...states] = scopesOf(agent);
  const addedEntries = added.filter((each) => 'entry' in each);
  const addedNames = added.map((each) => ('entry' in each ? each.entry : each.own).name);
  const [generalMatches = [], ...stateMatches] = await listOfferedMatches(rows, agent, addedNames);
  const listedAgain = (names: string[], index: number): string[] =>
    states[index]!.statePatterns.length > 0 ? names : [];
  const findTool = await loadTools(rows, [
    ...[...entriesOfAgent(agent), ...addedEntries].map(({ entry }) => entry),
    ...[...generalMatches, ...stateMatches.flatMap(listedAgain)].map((name) => ({ name })),
  ]);

  const resolveNamed = (located: LocatedEntry, { patterns }: ToolScope): EffectiveTool => {
    const tool = toolOfEntry(located, findTool);
    if (addedEntries.includes(located)) checkConversationEntry(located, withPatterns(tool, patterns));
    return applyEntry(tool, patterns, located);
  };
  const unfit = new Set<string>();
  const resolveMatch = (name: string, { patterns }: ToolScope): EffectiveTool[] => {
    const tool = applyPatterns(findTool({ name })!, patterns);
    if (!tool) unfit.add(name);
    return tool ? [tool] : [];
  };

  const inStates = states.map((scope, index) => {
    const isChanged = (tool?: EffectiveTool): boolean => patternsFor(scope.statePatterns, tool!).length > 0;
    const named = [...scope.named, ...addedEntries].filter(
      (located) =>
        !(general.named.includes(located) || addedEntries.includes(located)) ||
        isChanged(toolOfEntry(located, findTool)),
    );
    const matches = listedAgain(stateMatches[index]!, index).filter((name) => isChanged(findTool({ name })));
    const tools = [
      ...named.map((located) => resolveNamed(located, scope)),
      ...matches.flatMap((name) => resolveMatch(name, scope)),
    ];
    return { scope, tools };
  });
  return {
    tools: [
      ...general.named.map((located) => resolveNamed(located, general)),
      // A general tool is offered in every state, so it must also fit the patterns of each.
      ...generalMatches.flatMap((name) => (unfit.has(name) ? [] : resolveMatch(name, general))),
      ...added.map((each) => ('entry' in each ? resolveNamed(each, general) : each.own)),
    ],
    states: inStates,
    on_start: locateEntries(agent.on_start, 'on_start').map((located) =>
      applyOverrides(toolOfEntry(located, findTool), located),
    ),
    findTool,
  };
}

export function everyToolOf({
  tools,
  states,
  on_start,
}: Pick<AgentTools, 'tools' | 'on_start'> & { states: { tools: EffectiveTool[] }[] }): EffectiveTool[] {
  return [...tools, ...on_start, ...states.flatMap((state) => state.tools)];
}
