import { randomUUID } from 'node:crypto';
import { callbackOf, type CallOrder, derivedId, withCurrentBilling, type WorkContext } from '#contracts';
import { childTraceparent, currentTraceparent } from '#telemetry';
import type { CallSpec, StoredCall } from '../calls/stored-call';

interface Origin {
  id: string;
  context: WorkContext;
  conversationId?: string;
}

type DraftSpec = Omit<CallSpec, 'traceparent' | 'idempotencyKey'> & Partial<CallSpec>;

/** A call that is not admitted or stored yet, in the current trace. */
export function draftCall({ context, ...origin }: Origin, spec: DraftSpec): StoredCall {
  return {
    ...origin,
    tenantId: context.tenant_id,
    status: 'queued',
    revision: 0,
    createdAt: new Date(),
    spec: {
      idempotencyKey: origin.id,
      ...spec,
      traceparent: currentTraceparent() ?? childTraceparent(),
      callbackNonce: callbackOf(spec.tool?.target) && randomUUID(),
    },
    // A model or agent node is paid for by its generations, and so starts out as counted.
    progress: { attempts: [], output: null, context, counted: spec.tool?.speaker && true },
  };
}

export function draftOfOrder(order: CallOrder): StoredCall {
  const { id, context, tool, scope, agent } = order;
  return draftCall(
    { id, context, conversationId: order.conversation_id },
    {
      toolName: order.tool_name,
      tool,
      arguments: order.arguments,
      scope,
      orderedAt: order.ordered_at,
      turnId: order.turn_id,
      idempotencyKey: order.idempotency_key ?? id,
      agent,
    },
  );
}

/** A call has one retry by hand, so its id comes from the call's. No turn waits for it; it is erased with them. */
export function draftOfRetry(original: StoredCall, caller: WorkContext): StoredCall {
  const { id, conversationId, spec, progress } = original;
  const followsUnknown = original.status === 'unknown' || spec.followsUnknown;
  return draftCall(
    { id: retryIdOf(id), context: withCurrentBilling(progress.context, caller), conversationId },
    { ...spec, turnId: undefined, fingerprint: undefined, retryOf: id, followsUnknown },
  );
}

/** A call has at most one retry by hand. */
export function retryIdOf(id: string): string {
  return derivedId(id, 'retry');
}
