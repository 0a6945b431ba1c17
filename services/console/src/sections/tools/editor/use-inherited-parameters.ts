import { AGENT_TOOL_PARAMETERS, type ToolInput, type Workflow } from '#contracts';
import type { JsonObject } from '#json';
import { path, useGet, useReach } from '../../../api';
import { statesNone } from './tool-form';

/** The parameters of the workflow or agent that an edited tool runs, where it states none of its own. */
export function useInheritedParameters(tool: ToolInput): JsonObject | undefined {
  const target = statesNone(tool.parameters) ? tool.target : undefined;
  const canRead = useReach().workflows;
  const workflow = useGet<Workflow>(
    canRead && target?.type === 'workflow' ? path`/v1/workflows/${target.name}` : undefined,
  );
  return target?.type === 'agent' ? AGENT_TOOL_PARAMETERS : workflow.data?.parameters;
}
