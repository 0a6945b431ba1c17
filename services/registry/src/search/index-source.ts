import { createHash } from 'node:crypto';
import { stringifyJson } from '#json';
import type { AgentBody } from '../agents/entries';
import { scopesOf, type ToolScope } from '../agents/tool-scope';

/** What decides an index's content, beside the tenant's tools. Agents and versions with equal entries share one. */
export interface IndexSource {
  key: string;
  /** Only the fields of an agent that its scopes are made of. */
  agent: AgentBody;
}

export function indexSourceOf({ tools, states, handoffs }: AgentBody): IndexSource {
  const agent = {
    tools,
    handoffs,
    states: states?.map(({ name, tools, edges }) => ({
      name,
      tools,
      edges: edges?.map(({ to }) => ({ to })),
    })),
  };
  return { key: createHash('sha256').update(stringifyJson(agent)).digest('base64url'), agent };
}

/** For a search that names no agent. */
export const ALL_TOOLS = indexSourceOf({ tools: [{ match: '*' }] });

/** Leaves out the states that have no entries of their own, and so are as the general scope. */
export function distinctScopesOf({ agent }: IndexSource): [ToolScope, ...ToolScope[]] {
  const [general, ...states] = scopesOf(agent);
  const addsEntries = ({ named, statePatterns }: ToolScope): boolean =>
    named.length > general.named.length || statePatterns.length > 0;
  return [general, ...states.filter(addsEntries)];
}
