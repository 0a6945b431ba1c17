import type { Agent, Model } from '#contracts';
import { useAll } from '../../api';
import { named, useModels } from '../../definitions/library';

export interface Answerer {
  agent?: string | null;
  model?: string | null;
}

/** Undefined for an agent that runs a workflow, and for a key that sees no models. */
export function useAnsweringModel({ agent, model }: Answerer): Model | undefined {
  const { data: agents = [] } = useAll<Agent>('/v1/agents');
  return named(useModels().data ?? [], model ?? named(agents, agent ?? undefined)?.model);
}
