import type { StoredCall } from '../calls/stored-call';

/** The calls of one tool of one tenant. They share a queue, a concurrency limit and a circuit. */
export interface ToolQueue {
  tenantId: string;
  tool: string;
}

export interface QueueCount extends ToolQueue {
  count: number;
}

export function queueOf({ tenantId, spec }: StoredCall): ToolQueue {
  return { tenantId, tool: spec.tool?.name ?? '' };
}

export function keyOf({ tenantId, tool }: ToolQueue): string {
  return `${tenantId}/${tool}`;
}
