import type { Failure, WorkflowNode } from '#contracts';
import type { JsonObject } from '#json';
import type { Restricted } from '#visibility';
import type { Payloads } from '../../payloads';
import type { Run, RunPlan, WantedCall } from '../../state';

/** What a node that is about to run can read. */
interface NodeContext {
  node: WorkflowNode;
  /** Counts what its placeholders insert. */
  budget: Pick<Run, 'insertedBytes'>;
  plan: RunPlan;
  payloads: Payloads;
  /** For its placeholders. */
  scope: Restricted<JsonObject>;
}

/** Every type of node but a wait does its work as a call, and so has the same retries, events and recovery. */
export interface NodeType {
  /** The tool to call. A node that is refused has one too. */
  toolOf(context: NodeContext): Promise<Pick<WantedCall, 'tool_name' | 'tool'>>;
  argumentsOf(context: NodeContext, tool: WantedCall['tool']): NodeArguments;
}

type NodeArguments = Pick<
  WantedCall,
  'arguments' | 'timeless_arguments' | 'hiddenValues' | 'defined_files' | 'refusal'
>;

/** The node's call is recorded as failed, and is not sent. */
export function refused(refusal: Failure): NodeArguments {
  return { arguments: {}, refusal };
}
