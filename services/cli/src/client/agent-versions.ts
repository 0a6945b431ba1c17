import { type Agent, AgentOperations } from '#contracts';
import type { Api } from './api';

/** Only the newest version counts: a draft that a later version has overtaken was given up. */
export async function pendingDraftOf(api: Api, name: string): Promise<Agent | undefined> {
  const { data } = await api.request<{ data: Agent[] }>(AgentOperations.listVersions, {
    params: { name },
    query: { limit: 1 },
  });
  return data.find(({ draft }) => draft);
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
