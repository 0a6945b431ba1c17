import type { AgentState, Tool } from '#contracts';
import { entriesOf, type Json, objectOf } from '#json';
import { placeholdersIn } from '#placeholders';
import { named, namesOf } from '../../definitions/library';
import type { ParameterMove } from '../../definitions/parameter-list';
import { parametersOf } from '../../definitions/parameters';
import { renamePlaceholders } from '../../definitions/renaming';
import { type AgentBody, entryNames } from './agent-edits';

function variablesOfTransitions({ states = [] }: AgentBody): string[] {
  return states.flatMap(({ edges = [] }) => edges.flatMap((edge) => namesOf(parametersOf(edge.parameters))));
}

/** By a transition, or with a default. */
export function variablesSetIn(agent: AgentBody): string[] {
  return [...variablesOfTransitions(agent), ...Object.keys(agent.variables ?? {})];
}

/** Those that a transition gave before the edits, and nothing in the agent gives now. */
export function lostVariables(before: AgentBody, agent: AgentBody): string[] {
  const set = variablesSetIn(agent);
  return variablesOfTransitions(before).filter((name) => !set.includes(name));
}

/** By the prompt and tools of a state, or else by the agent's own. */
export function variablesReadIn(agent: AgentBody, state: AgentState | undefined, library: Tool[]): string[] {
  const { prompt = '', tools = [] } = state ?? agent;
  const definitions = entryNames(tools).map((name) => named(library, name) ?? null);
  const paths = placeholdersIn([prompt, tools, definitions] as Json);
  return [...new Set(paths.flatMap((path) => /^vars\.([^.[]+)/.exec(path)?.[1] ?? []))];
}

/** After a transition's parameter is renamed, placeholders follow, unless another transition still gives the old one. */
export function followParameter(agent: AgentBody, move: ParameterMove | undefined): AgentBody {
  if (!move?.to || variablesOfTransitions(agent).includes(move.from)) return agent;
  const { from, to } = move;
  const renamed = renamePlaceholders(agent, `vars.${from}`, `vars.${to}`);
  const { variables } = renamed;
  if (!variables || !Object.hasOwn(variables, from) || Object.hasOwn(variables, to)) return renamed;
  const defaults = entriesOf(variables).map(([name, value]) => [name === from ? to : name, value] as const);
  return { ...renamed, variables: objectOf(defaults) };
}
