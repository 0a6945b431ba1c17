import { type Agent, AgentOperations } from '#contracts';
import type { Api } from './api';

async function pendingDraftOf(api: Api, name: string): Promise<Agent | undefined> {
  const agent = await api.request<Agent>(AgentOperations.get, {
    params: { name },
    query: { include_drafts: true },
  });
  return agent.draft ? agent : undefined;
}

export interface VersionOptions {
  draft?: boolean;
  agentVersion?: number;
}

/** Nothing stands for the serving version. */
export async function chosenVersionOf(
  api: Api,
  agent: string,
  { draft, agentVersion }: VersionOptions,
): Promise<number | undefined> {
  return draft ? (await pendingDraftOf(api, agent))?.version : agentVersion;
}
