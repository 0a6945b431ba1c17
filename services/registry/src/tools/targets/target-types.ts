import type { Target } from '#contracts';
import { agentTarget } from './agent-target';
import { builtinTarget } from './builtin-target';
import { mcpTarget } from './mcp-target';
import { difyTarget, makeTarget, n8nTarget } from './platform-targets';
import type { TargetType } from './target-type';
import { webhookTarget } from './webhook-target';
import { workerTarget } from './worker-target';
import { workflowTarget } from './workflow-target';

const TARGET_TYPES: { [T in Target as T['type']]: TargetType<T> } = {
  webhook: webhookTarget,
  mcp: mcpTarget,
  builtin: builtinTarget,
  worker: workerTarget,
  workflow: workflowTarget,
  agent: agentTarget,
  n8n: n8nTarget,
  dify: difyTarget,
  make: makeTarget,
};

export function targetTypeOf(target: Target): TargetType<Target> {
  return TARGET_TYPES[target.type];
}
