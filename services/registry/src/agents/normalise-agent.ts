import { type AgentInput, type AgentState, invalidField, LIMITS } from '#contracts';
import { stringifyJson } from '#json';
import { normaliseParameters, normaliseSchema } from '#schema';
import { checkTimeZone, choicesOf } from '../definitions/field-checks';
import { normaliseSettings } from '../tools/settings';
import { checkNoneRedacted } from '../tools/targets/headers';
import { type AgentBody, entriesOfAgent, mapEntries, patternsOfAgent } from './entries';
import { checkOfferedNames } from './offered-names';
import { checkPattern } from './pattern-overrides';

export function normaliseAgent({
  name,
  version,
  created_at,
  created_by,
  draft,
  ...given
}: AgentInput): AgentBody {
  checkModelOrWorkflow(given);
  checkSize(given);
  if (given.time_zone !== undefined) checkTimeZone(given.time_zone, 'time_zone');
  checkStates(given);
  checkOfferedNames(given);
  const agent = mapEntries(given, (entry, { field }) => {
    checkNoneRedacted(entry.headers, `${field}headers`);
    return normaliseSettings(entry, field);
  });
  patternsOfAgent(agent).forEach(checkPattern);
  const { states, output_schema } = agent;
  return {
    ...agent,
    ...(states && { states: states.map(normaliseEdges) }),
    ...(output_schema && { output_schema: normaliseSchema(output_schema, 'output_schema') }),
  };
}

function checkModelOrWorkflow(agent: AgentBody): void {
  if ((agent.model === undefined) === (agent.workflow === undefined)) {
    throw invalidField('model', 'or workflow must be given, and not both');
  }
  if (agent.workflow === undefined) return;
  const unused = agent.output_schema
    ? 'output_schema'
    : (['prompt', 'tools', 'states', 'handoffs'] as const).find((field) => agent[field]?.length);
  if (unused) throw invalidField(unused, 'is for a model, so an agent with a workflow cannot have it');
}

function checkSize(agent: AgentBody): void {
  if (entriesOfAgent(agent).length + patternsOfAgent(agent).length > LIMITS.toolsPerAgent) {
    throw invalidField(
      'states',
      `bring the agent past ${LIMITS.toolsPerAgent} tool entries; split it with handoffs`,
    );
  }
  if (Buffer.byteLength(stringifyJson(agent.variables ?? {})) > LIMITS.variablesBytes) {
    throw invalidField('variables', `must be at most ${LIMITS.variablesBytes} bytes as JSON`);
  }
}

function checkStates({ states = [], starting_state }: AgentBody): void {
  const names = new Set<string>();
  states.forEach(({ name }, index) => {
    if (names.has(name))
      throw invalidField(`states[${index}].name`, `is "${name}" again; rename one of them`);
    names.add(name);
  });
  const checkIsState = (name: string, field: string): void => {
    if (!names.has(name)) throw invalidField(field, `is "${name}", but the states are: ${choicesOf(names)}`);
  };

  if (starting_state !== undefined) checkIsState(starting_state, 'starting_state');
  else if (names.size > 0)
    throw invalidField('starting_state', `must name one of the states: ${choicesOf(names)}`);
  states.forEach(({ edges = [] }, index) =>
    edges.forEach(({ to }, n) => checkIsState(to, `states[${index}].edges[${n}].to`)),
  );
}

function normaliseEdges(state: AgentState, index: number): AgentState {
  if (!state.edges) return state;
  const edges = state.edges.map((edge, n) =>
    edge.parameters
      ? {
          ...edge,
          parameters: normaliseParameters(edge.parameters, `states[${index}].edges[${n}].parameters`),
        }
      : edge,
  );
  return { ...state, edges };
}
