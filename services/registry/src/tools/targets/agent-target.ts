import { AGENT_TOOL_PARAMETERS, type AgentTarget, invalidField } from '#contracts';
import type { ToolBody } from '../tool-body';
import type { TargetType } from './target-type';

export const agentTarget: TargetType<AgentTarget> = {
  defaults: () => ({ parameters: AGENT_TOOL_PARAMETERS }),
  check: (_target, tool) => checkNoHiddenInputs(tool),
  override: (target) => target,
};

/** For a target whose arguments become a model's prompt. */
export function checkNoHiddenInputs({ inputs = {} }: ToolBody): void {
  const hidden = Object.keys(inputs).find((name) => inputs[name]?.visible === false);
  if (hidden === undefined) return;
  throw invalidField(
    `inputs.${hidden}.visible`,
    "cannot be false, since a model reads this tool's arguments; an agent's tools can read a variable instead",
  );
}
