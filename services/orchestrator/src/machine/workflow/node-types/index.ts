import type { WorkflowNode } from '#contracts';
import type { RunNode } from '../../state';
import type { NodeType } from './node-type';
import { promptNode } from './prompt';
import { toolNode } from './tool';

/** Each is named after the field of a definition that makes a node one of its kind. */
export const NODE_TYPES: Record<Exclude<RunNode['type'], 'wait'>, NodeType> = {
  tool: toolNode,
  model: promptNode,
  agent: promptNode,
};

export function nodeTypeOf(node: WorkflowNode): RunNode['type'] {
  const types = [...Object.keys(NODE_TYPES), 'wait'] as RunNode['type'][];
  return types.find((type) => node[type] !== undefined) ?? 'tool';
}
