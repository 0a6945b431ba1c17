import type { Agent, Call, Message, Tool } from '#contracts';
import { path, useAll, useGet } from '../../../api';
import { useTool } from '../../../definitions/library';

export interface ExampleSources {
  call: Call;
  /** The newest version, which gets the example. */
  tool: Tool;
  calledVersion: Tool;
  agents: Agent[];
  /** Empty for a call that no conversation made. */
  messages: Message[];
}

/** Reads nothing until it is `enabled`. */
export function useExampleSources(
  call: Call,
  enabled: boolean,
): { data: ExampleSources | undefined; error: unknown; refetch: () => unknown } {
  const { conversation_id = '', tool: name, tool_version } = call;
  const tool = useTool(enabled ? name : undefined);
  const called = useGet<Tool>(path`/v1/tools/${name}/versions/${tool_version ?? ''}`, { enabled });
  const agents = useAll<Agent>('/v1/agents', { enabled });
  const history = useAll<Message>(path`/v1/conversations/${conversation_id}/messages`, {
    enabled: enabled && conversation_id !== '',
  });
  // What an earlier page has read may end before this call.
  const current = history.isFetchedAfterMount ? history.data : undefined;
  const messages = conversation_id ? current : [];
  const reads = [tool, called, agents, ...(conversation_id ? [history] : [])];
  return {
    data: tool.data &&
      called.data &&
      agents.data &&
      messages && { call, tool: tool.data, calledVersion: called.data, agents: agents.data, messages },
    error: reads.find(({ error }) => error)?.error,
    refetch: () => Promise.all(reads.map((read) => read.refetch())),
  };
}
