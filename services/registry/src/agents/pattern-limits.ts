import { invalidField, LIMITS, type ToolLabel } from '#contracts';
import type { TenantRows } from '../storage/transactions';
import { filterInSlices } from '../tools/filter-in-slices';
import { MatchingTools } from '../tools/matching-tools';
import { type AgentBody, patternsOfAgent } from './entries';
import { entryFor, patternsFor, reachOf, scopesOf, type ToolScope } from './tool-scope';

/**
 * For each scope, the names of the tools that its patterns offer and no entry names. Throws past the limit of a step.
 * `added` are the names of a conversation's own tools, which take the place of matches.
 */
export async function listOfferedMatches(
  rows: TenantRows,
  agent: AgentBody,
  added: string[] = [],
): Promise<string[][]> {
  const scopes = scopesOf(agent);
  const offering = patternsOfAgent(agent).flatMap(({ pattern }) => (pattern.search ? [] : pattern.match));
  if (offering.length === 0) return scopes.map(() => []);

  const candidates = (await new MatchingTools(rows, offering).list()).filter(
    ({ name }) => !added.includes(name),
  );
  const general = new Set(await filterInSlices(candidates, (tool) => reachOf(scopes[0], tool) === 'offered'));
  const offeredIn = (scope: ToolScope): Promise<ToolLabel[]> =>
    filterInSlices(candidates, (tool) =>
      patternsFor(scope.statePatterns, tool).length > 0
        ? reachOf(scope, tool) === 'offered'
        : general.has(tool),
    );
  const lists: string[][] = [];
  for (const [index, scope] of scopes.entries()) {
    const offered = scope.statePatterns.length > 0 ? await offeredIn(scope) : [...general];
    const matches = offered.map(({ name }) => name).filter((name) => !entryFor(scope, name));
    const others =
      (agent.handoffs?.length ?? 0) + (agent.states?.[index - 1]?.edges?.length ?? 0) + added.length;
    checkOfferedCount(scope, matches.length + scope.named.length + others + Number(scope.searches));
    lists.push(matches);
  }
  return lists;
}

function checkOfferedCount({ field }: ToolScope, count: number): void {
  if (count <= LIMITS.toolsPerStep) return;
  throw invalidField(
    field,
    `would offer ${count} tools, transitions and hand-offs in one step, past the limit of ${LIMITS.toolsPerStep}; add "search": true to a pattern, or narrow its match`,
  );
}

export async function checkSearchableCount(rows: TenantRows, agent: AgentBody): Promise<void> {
  const searching = patternsOfAgent(agent).filter(({ pattern }) => pattern.search);
  if (searching.length === 0) return;
  const matching = new MatchingTools(
    rows,
    searching.map(({ pattern }) => pattern.match),
  );
  if ((await matching.count()) <= LIMITS.searchableTools) return;

  const scopes = scopesOf(agent).filter((scope, index) => index === 0 || scope.statePatterns.length > 0);
  const { length } = await filterInSlices(await matching.list(), (tool) =>
    scopes.some((scope) => reachOf(scope, tool) === 'searchable'),
  );
  if (length <= LIMITS.searchableTools) return;
  throw invalidField(
    `${searching.at(-1)!.field}.match`,
    `would let the agent search ${length} tools, past the limit of ${LIMITS.searchableTools}; narrow it, or split the agent with handoffs`,
  );
}
