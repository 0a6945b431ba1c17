import { randomUUID } from 'node:crypto';
import {
  authorOf,
  callbackOf,
  type Caller,
  type CallOrder,
  derivedId,
  withCurrentBilling,
  type WorkContext,
} from '#contracts';
import { childTraceparent, currentTraceparent } from '#telemetry';
import type { CallSpec, StoredCall } from '../calls/stored-call';
import { originOf } from '../repeats/once-claim';

interface Origin {
  id: string;
  context: WorkContext;
  conversationId?: string;
}

type NewCallSpec = Omit<CallSpec, 'traceparent' | 'idempotencyKey'> & Partial<CallSpec>;

/** A call that is not admitted or stored yet, in the current trace. */
export function newCall({ context, ...origin }: Origin, spec: NewCallSpec): StoredCall {
  const { user } = context;
  const { scope } = spec;
  return {
    tenantId: context.tenant_id,
    status: 'queued',
    revision: 0,
    createdAt: new Date(),
    spec: {
      idempotencyKey: origin.id,
      ...spec,
      scope: user === scope.system.user ? scope : { ...scope, system: { ...scope.system, user } },
      traceparent: currentTraceparent() ?? childTraceparent(),
      callbackNonce: callbackOf(spec.tool?.target) && randomUUID(),
    },
    // A model or agent node is paid for by its generations, and so starts out as counted.
    progress: { attempts: [], output: null, context, counted: spec.tool?.speaker && true },
    ...origin,
  };
}

export function callFromOrder(order: CallOrder): StoredCall {
  const { id, context, tool, scope, agent } = order;
  return newCall(
    { id, context, conversationId: order.conversation_id },
    {
      toolName: order.tool_name,
      tool,
      arguments: order.arguments,
      repairs: order.repairs,
      definedFiles: order.defined_files,
      scope,
      orderedAt: order.ordered_at,
      turnId: order.turn_id,
      idempotencyKey: order.idempotency_key ?? id,
      agent,
      firstAgent: order.first_agent,
      model: order.model,
      origin: order.origin,
    },
  );
}

/** No turn waits for a manual retry, but it is erased with the original's conversation. */
export function manualRetryOf(original: StoredCall, caller: Caller): StoredCall {
  const { id, conversationId, spec, progress } = original;
  const retry = newCall(
    { id: retryIdOf(id), context: withCurrentBilling(progress.context, caller), conversationId },
    {
      ...spec,
      turnId: undefined,
      fingerprint: undefined,
      retryOf: id,
      repeatOf: undefined,
      earlierWork: undefined,
      followsUnknown: isOrFollowsUnknown(original),
      origin: originOf(original),
    },
  );
  return { ...retry, retriedBy: authorOf(caller) };
}

export function isOrFollowsUnknown({ status, spec }: StoredCall): boolean | undefined {
  return (status === 'unknown' && !spec.repeatOf) || spec.followsUnknown;
}

/** A call has at most one manual retry, so the retry's id is derived from the call's. */
export function retryIdOf(id: string): string {
  return derivedId(id, 'retry');
}
