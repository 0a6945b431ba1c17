import { type AgentToolEntry, handoffToolName, invalidField, LIMITS, SEARCH_TOOL_NAME } from '#contracts';
import { type ToolEntry, transitionToolName } from '#contracts';
import { type AgentBody, locateEntries, locatePatterns } from './entries';

interface Offer {
  name: string;
  field: string;
}

/** Checks each set of tools that a model can be offered in one step, but for patterns' matches. `added` are a conversation's own. */
export function checkOfferedNames(
  { tools, handoffs = [], states = [], on_start }: Partial<AgentBody>,
  added: ToolEntry[] = [],
): void {
  const ownField = added.length > 0 ? "the agent's tools" : 'tools';
  const general = [
    ...offersOf(tools, ownField),
    ...handoffs.map((agent, index) => ({ name: handoffToolName(agent), field: `handoffs[${index}]` })),
  ];
  const last = offersOf(added, 'tools');
  checkSet([...searchOffer(tools, ownField), ...general, ...last]);
  checkSet(offersOf(on_start, 'on_start'));
  states.forEach(({ tools: own, edges = [] }, index) => {
    const at = `states[${index}]`;
    const transitions = edges.map(({ to }, n) => ({
      name: transitionToolName(to),
      field: `${at}.edges[${n}]`,
    }));
    const search = [...searchOffer(tools, ownField), ...searchOffer(own, `${at}.tools`)].slice(0, 1);
    checkSet([...search, ...general, ...offersOf(own, `${at}.tools`), ...transitions, ...last]);
  });
}

function searchOffer(entries: AgentToolEntry[] | undefined, list: string): Offer[] {
  const first = locatePatterns(entries, list).find(({ pattern }) => pattern.search);
  return first ? [{ name: SEARCH_TOOL_NAME, field: `${first.field}.search` }] : [];
}

function offersOf(entries: AgentToolEntry[] | undefined, list: string): Offer[] {
  return locateEntries(entries, list).map(({ entry, field }) => ({ name: entry.name, field }));
}

function checkSet(offers: Offer[]): void {
  const seen = new Map<string, string>();
  for (const { name, field } of offers) {
    const first = seen.get(name);
    if (first) throw invalidField(field, `offers "${name}", as ${first} already does; keep one of them`);
    if (seen.size === LIMITS.toolsPerStep) {
      throw invalidField(
        field,
        `is past the limit of ${LIMITS.toolsPerStep} tools, transitions and hand-offs in one step; spread them over states`,
      );
    }
    seen.set(name, field);
  }
}
