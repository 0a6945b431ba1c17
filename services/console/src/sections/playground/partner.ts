import type { Agent, Model } from '#contracts';
import { named } from '../../definitions/library';
import { isReal } from './scripted-notice';

export interface Definitions {
  agents: Agent[];
  /** Pending ones, for a key that may try them. */
  drafts: Agent[];
  models: Model[];
}

/** The agent or model for a new conversation. */
export interface Partner {
  kind: 'agent' | 'model';
  agent: string;
  /** Of the agent. Undefined for whichever serves. */
  version?: number;
  model: string;
  tools: string[];
}

/** What the address asks for, completed with the likeliest choices. A scripted model is never one for a tool. */
export function partnerOf(
  search: URLSearchParams,
  { agents, drafts, models }: Definitions,
  seesModels: boolean,
): Partner {
  const wantsModel = search.has('tool') || search.has('model') || agents.length + drafts.length === 0;
  const agent = search.get('agent') || ((agents[0] ?? drafts[0])?.name ?? '');
  const onlyDraft = named(agents, agent) ? undefined : named(drafts, agent);
  const real = models.filter(isReal).toSorted((one, other) => other.created_at.localeCompare(one.created_at));
  return {
    kind: seesModels && wantsModel && !search.has('agent') ? 'model' : 'agent',
    agent,
    version: Number(search.get('version')) || onlyDraft?.version,
    model: search.get('model') || (real[0]?.name ?? ''),
    tools: search.getAll('tool'),
  };
}

export function searchOf({ kind, agent, version, model, tools }: Partner, user: string): URLSearchParams {
  const chosen =
    kind === 'agent'
      ? [['agent', agent], ...(version ? [['version', String(version)]] : [])]
      : [['model', model], ...tools.map((tool) => ['tool', tool])];
  return new URLSearchParams(user ? [...chosen, ['user', user]] : chosen);
}
