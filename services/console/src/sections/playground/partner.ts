import type { Agent, Model } from '#contracts';
import { isReal } from './scripted-notice';

export interface Definitions {
  agents: Agent[];
  models: Model[];
}

/** The agent or model for a new conversation. */
export interface Partner {
  kind: 'agent' | 'model';
  agent: string;
  model: string;
  tools: string[];
}

/** What the address asks for, completed with the likeliest choices. A scripted model is never one for a tool. */
export function partnerOf(
  search: URLSearchParams,
  { agents, models }: Definitions,
  seesModels: boolean,
): Partner {
  const wantsModel = search.has('tool') || search.has('model') || agents.length === 0;
  const real = models.filter(isReal).toSorted((one, other) => other.created_at.localeCompare(one.created_at));
  return {
    kind: seesModels && wantsModel && !search.has('agent') ? 'model' : 'agent',
    agent: search.get('agent') || (agents[0]?.name ?? ''),
    model: search.get('model') || (real[0]?.name ?? ''),
    tools: search.getAll('tool'),
  };
}

export function searchOf({ kind, agent, model, tools }: Partner, user: string): URLSearchParams {
  const chosen =
    kind === 'agent' ? [['agent', agent]] : [['model', model], ...tools.map((tool) => ['tool', tool])];
  return new URLSearchParams(user ? [...chosen, ['user', user]] : chosen);
}
