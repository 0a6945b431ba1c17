import type { UseQueryResult } from '@tanstack/react-query';
import { useMemo } from 'react';
import { type Agent, BUILTINS, LIMITS, type Model } from '#contracts';
import type { Tool, Workflow } from '#contracts';
import type { JsonObject } from '#json';
import { path, useAll, useGet, useReach } from '../api';

/** All that a definition can name. */
export interface Library {
  tools: Tool[];
  models: Model[];
  agents: Agent[];
  workflows: Workflow[];
}

const NONE: never[] = [];

/** A list that is empty for a key whose limits close it. */
function useAllIfOpen<T>(path: string, isOpen: boolean): UseQueryResult<T[]> {
  return useAll<T>(path, isOpen ? {} : { enabled: false, placeholderData: NONE });
}

export function useModels(): UseQueryResult<Model[]> {
  return useAllIfOpen('/v1/models', useReach().wholeTenant);
}

const LONG_LIST_FRESH_MS = 300_000;

/** Thousands take many requests, so such a list is not read again at each visit, but only after a change made here. */
export function useTools(): UseQueryResult<Tool[]> {
  return useAll<Tool>('/v1/tools', {
    staleTime: ({ state }) => ((state.data?.length ?? 0) > LIMITS.pageSize ? LONG_LIST_FRESH_MS : 0),
  });
}

const END_CALL: Tool = {
  name: 'end_call',
  version: 0,
  created_at: '',
  description: BUILTINS.end_call.description,
  parameters: BUILTINS.end_call.parameters,
  target: { type: 'builtin', name: 'end_call' },
  idempotent: true,
};

/** Such a tool has no page and no versions, and no pattern matches it. */
export function isImplicit(tool: Tool | undefined): boolean {
  return tool === END_CALL;
}

/** With `end_call`, which every tenant has without saving it. */
export function useCallableTools(saved: Tool[] | undefined): Tool[] | undefined {
  return useMemo(() => (!saved || named(saved, END_CALL.name) ? saved : [...saved, END_CALL]), [saved]);
}

export function useTool(name: string | undefined): UseQueryResult<Tool> {
  return useGet<Tool>(name && path`/v1/tools/${name}`);
}

export const WITH_DRAFTS = { include_drafts: true } as const;

/** Each agent's pending draft, or else its serving version. */
export function useWorkingAgents(): UseQueryResult<Agent[]> {
  return useAll<Agent>('/v1/agents', { query: WITH_DRAFTS });
}

export function useAgentVersion(
  name: string | null | undefined,
  version: number | undefined,
): UseQueryResult<Agent> {
  return useGet<Agent>(name && version ? path`/v1/agents/${name}/versions/${version}` : undefined);
}

export function useLibrary(): { data: Library | undefined; error: unknown; refetch: () => unknown } {
  const tools = useTools();
  const callable = useCallableTools(tools.data);
  const models = useModels();
  const agents = useAll<Agent>('/v1/agents');
  const workflows = useAllIfOpen<Workflow>('/v1/workflows', useReach().workflows);
  const lists = [tools, models, agents, workflows];
  return {
    data: callable &&
      models.data &&
      agents.data &&
      workflows.data && {
        tools: callable,
        models: models.data,
        agents: agents.data,
        workflows: workflows.data,
      },
    error: lists.find(({ error }) => error)?.error,
    refetch: () => Promise.all(lists.map((list) => list.refetch())),
  };
}

export function named<T extends { name: string }>(
  list: readonly T[],
  name: string | undefined,
): T | undefined {
  return list.find((item) => item.name === name);
}

export function namesOf(list: readonly { name: string }[]): string[] {
  return list.map(({ name }) => name);
}

export function tagsOf(tools: readonly Tool[]): string[] {
  return [...new Set(tools.flatMap(({ tags = [] }) => tags))].sort();
}

/** A tool that runs a workflow has that one's parameters unless it states its own. */
export function schemaOfTool(tool: Tool | undefined): JsonObject | undefined {
  return tool?.inherited?.parameters ?? tool?.parameters;
}
