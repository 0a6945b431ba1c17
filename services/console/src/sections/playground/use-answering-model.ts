import type { Agent, Model } from '#contracts';
import { useAll } from '../../api';
import { named, useAgentVersion, useModels } from '../../definitions/library';

export interface Answerer {
  agent?: string | null;
  agent_version?: number;
  model?: string | null;
}

/** Undefined for an agent that runs a workflow, and for a key that sees no models. */
export function useAnsweringModel({ agent, agent_version, model }: Answerer): Model | undefined {
  const { data: agents = [] } = useAll<Agent>('/v1/agents');
  const pinned = useAgentVersion(agent, agent_version).data;
  const answering = agent_version ? pinned : named(agents, agent ?? undefined);
  return named(useModels().data ?? [], model ?? answering?.model);
}
