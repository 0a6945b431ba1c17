import type { Bus } from '#bus';
import {
  assertMayUse,
  assertMayUseThroughAgent,
  FindAgentTools,
  notFound,
  ResolveSetup,
  ResolveTool,
} from '#contracts';
import type { Caller, EffectiveTool, VariableScope } from '#contracts';
import { type JsonObject, mergeObjects } from '#json';

export interface WantedTool {
  tool: string;
  agent?: string;
  variables?: JsonObject;
}

export function assertMayCall(caller: Caller, { tool, agent }: WantedTool): void {
  if (agent === undefined) assertMayUse(caller, 'tools', tool);
  else assertMayUseThroughAgent(caller, agent, tool);
}

/** The saved tool, or the agent's general tool with its overrides, and what its placeholders can read. */
export async function resolveStandalone(
  bus: Bus,
  tenant_id: string,
  { tool: name, agent, variables = {} }: WantedTool,
): Promise<{ tool: EffectiveTool; scope: VariableScope }> {
  if (agent === undefined)
    return { tool: await bus.request(ResolveTool, { tenant_id, name }), scope: { variables, system: {} } };

  const setup = (await bus.request(ResolveSetup, { tenant_id, agent })).setup!;
  const { version: agent_version, variables: defaults, time_zone } = setup.agent!;
  let tool = setup.tools.find((each) => each.name === name);
  if (!tool && setup.searches)
    [tool] = (await bus.request(FindAgentTools, { tenant_id, agent, agent_version, names: [name] })).named;
  if (!tool) throw notFound('tool', name);
  return {
    tool,
    scope: { variables: mergeObjects(defaults, variables), system: { time_zone }, ...setup.marks },
  };
}
