import type { Bus } from '#bus';
import { type EffectiveTool, hasCode, ResolveNewestTool, ToolbusError } from '#contracts';
import { withoutKeys } from '#json';
import { type CallSpec, type StoredCall, toolOf } from '../calls/stored-call';
import { hiddenNames } from './final-arguments';

/** What the call asked for, before defaults, as a request to its tool's newest version. */
export async function onNewestVersion(bus: Bus, call: StoredCall): Promise<CallSpec> {
  const { spec } = call;
  const used = toolOf(call);
  const newest = await newestVersionOf(bus, call);
  // Where the old version asked for approval too, the agent's wish for it left no trace.
  const approval = spec.agent === undefined ? newest.approval : newest.approval || used.approval;
  return {
    ...spec,
    tool: { ...newest, approval },
    arguments: withoutKeys(spec.arguments, [...hiddenNames(used), ...(spec.defaultedNames ?? [])]),
    defaultedNames: undefined,
    once: undefined,
  };
}

async function newestVersionOf(bus: Bus, call: StoredCall): Promise<EffectiveTool> {
  const tool = toolOf(call);
  const lacking = (cause: string): ToolbusError =>
    new ToolbusError(
      'conflict',
      `The tool "${tool.name}" ${cause}, so it has no newest version. Retry without newest_version, or make a new call.`,
    );
  if (tool.version === null) throw lacking('is not a saved one');
  const used_at = call.createdAt.toISOString();
  try {
    return await bus.request(ResolveNewestTool, {
      tenant_id: call.tenantId,
      tool,
      version: tool.version,
      used_at,
    });
  } catch (error) {
    throw hasCode(error, 'not_found') ? lacking('has been deleted since this call') : error;
  }
}
