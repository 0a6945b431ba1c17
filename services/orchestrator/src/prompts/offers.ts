import { type AgentState, type Edge, type EffectiveTool, handoffToolName } from '#contracts';
import { isToolPattern, LIMITS, type Setup, transitionToolName } from '#contracts';
import { offeredParameters } from '#schema';
import type { OfferedTool } from '../providers';
import { definitionsOf, type FoundTool } from '../search/found-tools';
import { SEARCH_TOOL } from '../search/search-tool';

export type Offer = OfferedTool &
  (
    | { kind: 'tool'; tool: EffectiveTool }
    | { kind: 'transition'; edge: Edge }
    | { kind: 'handoff'; agent: string }
    | { kind: 'search' }
    | { kind: 'client' }
  );

export type Offers = ReadonlyMap<string, Offer>;

/** Tells apart the agents and states in which a search gives other tools. */
export interface Reach {
  /** The same wherever the same patterns apply, and so give a tool the same overrides. */
  patterns: string;
  /** Set where it has tools of its own, which no search gives. */
  state?: string;
}

const NO_PARAMETERS = { type: 'object', properties: {} };
const computed = new WeakMap<Setup, Map<AgentState | undefined, Offers>>();
const toolOffers = new WeakMap<EffectiveTool, Offer>();

/** A state that a newer version of the agent lacks gives way to the starting one. */
export function stateIn({ agent }: Setup, name: string | null): AgentState | undefined {
  const named = (wanted: string | null | undefined): AgentState | undefined =>
    agent?.states?.find((state) => state.name === wanted);
  return named(name) ?? named(agent?.starting_state);
}

function toolsOfState(setup: Setup, state: AgentState | undefined): Setup['states'][number] | undefined {
  return setup.states.find(({ name }) => name === state?.name);
}

export function canSearch(setup: Setup, stateName: string | null): boolean {
  return Boolean(setup.searches || toolsOfState(setup, stateIn(setup, stateName))?.searches);
}

export function reachOf(setup: Setup, stateName: string | null): Reach {
  const { name, tools = [] } = stateIn(setup, stateName) ?? {};
  return {
    patterns: tools.some(isToolPattern) ? `${setup.digest} ${name}` : setup.digest,
    state: tools.length > 0 ? name : undefined,
  };
}

export function isSameReach(a: Reach | undefined, b: Reach): boolean {
  return a?.patterns === b.patterns && a.state === b.state;
}

/** All that the model may call in a state, by name. Found tools come last, so that a provider's cache holds the rest. */
export function offersOf(
  setup: Setup,
  stateName: string | null,
  clientTools: OfferedTool[] = [],
  found: readonly FoundTool[] = [],
): Offers {
  const state = stateIn(setup, stateName);
  const byState = computed.get(setup) ?? new Map<AgentState | undefined, Offers>();
  const offers = byState.get(state) ?? new Map(listOffers(setup, state).map((offer) => [offer.name, offer]));
  computed.set(setup, byState.set(state, offers));
  if (clientTools.length === 0 && found.length === 0) return offers;
  // Names can clash only after a hand-off, and a client must not take over an agent's tool.
  const added = [
    ...clientTools.map((tool): Offer => ({ ...tool, kind: 'client' })),
    ...definitionsOf(found).map(toolOffer),
  ];
  const all = new Map(offers);
  for (const offer of added) if (!all.has(offer.name)) all.set(offer.name, offer);
  return all;
}

/** How many tools can be added to the agent's own, whichever state it is in. */
export function roomBeside(setup: Setup): number {
  const states = [null, ...setup.states.map(({ name }) => name)];
  return LIMITS.toolsPerStep - Math.max(...states.map((state) => offersOf(setup, state).size));
}

/** The names offered in any state. */
export function everyOfferedName(setup: Setup): Set<string> {
  const states = [null, ...setup.states.map(({ name }) => name)];
  return new Set(states.flatMap((name) => [...offersOf(setup, name).keys()]));
}

function toolOffer(definition: EffectiveTool): Offer {
  let offer = toolOffers.get(definition);
  if (offer) return offer;
  const { examples, ...tool } = definition;
  const parameters = offeredParameters(tool.parameters, tool.inputs);
  offer = { kind: 'tool', tool, name: tool.name, description: tool.description, parameters, examples };
  toolOffers.set(definition, offer);
  return offer;
}

function listOffers(setup: Setup, state: AgentState | undefined): Offer[] {
  const own = toolsOfState(setup, state);
  return [
    ...[...setup.tools, ...(own?.tools ?? [])].map(toolOffer),
    ...(state?.edges ?? []).map((edge): Offer => {
      const { description = `Move on to the state "${edge.to}".`, parameters = NO_PARAMETERS } = edge;
      return { kind: 'transition', edge, name: transitionToolName(edge.to), description, parameters };
    }),
    ...setup.handoffs.map(({ name: agent, description: about = '' }): Offer => {
      const description = `Hand the conversation to the agent "${agent}". ${about}`.trim();
      return { kind: 'handoff', agent, name: handoffToolName(agent), description, parameters: NO_PARAMETERS };
    }),
    ...(setup.searches || own?.searches ? [{ ...SEARCH_TOOL, kind: 'search' as const }] : []),
  ];
}
