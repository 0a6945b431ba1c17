import { type AgentState, type Edge, type EffectiveTool, handoffToolName } from '#contracts';
import { type Setup, transitionToolName } from '#contracts';
import { visibleParameters } from '#schema';
import type { OfferedTool } from '../providers';

export type Offer = OfferedTool &
  (
    | { kind: 'tool'; tool: EffectiveTool }
    | { kind: 'transition'; edge: Edge }
    | { kind: 'handoff'; agent: string }
    | { kind: 'client' }
  );

export type Offers = ReadonlyMap<string, Offer>;

const NO_PARAMETERS = { type: 'object', properties: {} };
const computed = new WeakMap<Setup, Map<AgentState | undefined, Offers>>();

/** A state that a newer version of the agent lacks gives way to the starting one. */
export function stateIn({ agent }: Setup, name: string | null): AgentState | undefined {
  const named = (wanted: string | null | undefined): AgentState | undefined =>
    agent?.states?.find((state) => state.name === wanted);
  return named(name) ?? named(agent?.starting_state);
}

/** All that the model may call in a state, by name. */
export function offersOf(setup: Setup, stateName: string | null, clientTools: OfferedTool[] = []): Offers {
  const state = stateIn(setup, stateName);
  const byState = computed.get(setup) ?? new Map<AgentState | undefined, Offers>();
  const offers = byState.get(state) ?? new Map(listOffers(setup, state).map((offer) => [offer.name, offer]));
  computed.set(setup, byState.set(state, offers));
  if (clientTools.length === 0) return offers;
  // Names can clash only after a hand-off, and a client must not take over an agent's tool.
  const added = clientTools.filter(({ name }) => !offers.has(name));
  return new Map([
    ...offers,
    ...added.map((tool): [string, Offer] => [tool.name, { ...tool, kind: 'client' }]),
  ]);
}

/** The names offered in any state. */
export function everyOfferedName(setup: Setup): Set<string> {
  const states = [null, ...setup.states.map(({ name }) => name)];
  return new Set(states.flatMap((name) => [...offersOf(setup, name).keys()]));
}

function listOffers(setup: Setup, state: AgentState | undefined): Offer[] {
  const stateTools = setup.states.find(({ name }) => name === state?.name)?.tools ?? [];
  return [
    ...[...setup.tools, ...stateTools].map(({ examples, ...tool }): Offer => {
      const parameters = visibleParameters(tool.parameters, tool.inputs);
      return { kind: 'tool', tool, name: tool.name, description: tool.description, parameters, examples };
    }),
    ...(state?.edges ?? []).map((edge): Offer => {
      const { description = `Move on to the state "${edge.to}".`, parameters = NO_PARAMETERS } = edge;
      return { kind: 'transition', edge, name: transitionToolName(edge.to), description, parameters };
    }),
    ...setup.handoffs.map(({ name: agent, description: about = '' }): Offer => {
      const description = `Hand the conversation to the agent "${agent}". ${about}`.trim();
      return { kind: 'handoff', agent, name: handoffToolName(agent), description, parameters: NO_PARAMETERS };
    }),
  ];
}
