import { derivedId, hasCallEnded, hasMonthlyLimit, type UsageEntry } from '#contracts';
import type { JsonObject } from '#json';
import { traceIdOf } from '#telemetry';
import type { StoredCall } from './stored-call';

/** In micro-units, at the prices of the moment when the call was accepted or approved. */
export function priceOf({ spec, progress }: StoredCall): number | undefined {
  const prices = progress.context.billing?.call_prices;
  const target = spec.tool?.target;
  return target?.type === 'builtin' ? prices?.builtin_micros?.[target.name] : prices?.custom_micros;
}

/**
 * The usage entry that a write causes. A call makes one entry at most: it is counted when it first starts, or it
 * ends unstarted and releases its budget. A reservation may be in flight for any stored call that is queued.
 */
export function usageEntryOf(before: StoredCall | undefined, after: StoredCall): UsageEntry | undefined {
  if (before?.progress.counted || after.spec.tool?.speaker) return undefined;
  const { counted, context } = after.progress;
  const releases =
    before?.status === 'queued' && hasCallEnded(after.status) && hasMonthlyLimit(context.limits);
  if (!counted && !releases) return undefined;
  return {
    id: after.id,
    tenant_id: after.tenantId,
    occurred_at: new Date().toISOString(),
    agent: after.spec.agent,
    tool: after.spec.tool?.name,
    amounts: counted ? { tool_calls: 1, tool_cost_micros: priceOf(after) } : {},
  };
}

/** The notification that a write causes. No such write starts a call or releases budget, so it has no usage. */
export function notificationEntryOf(
  before: StoredCall | undefined,
  after: StoredCall,
): UsageEntry | undefined {
  const { id, status, spec, progress } = after;
  if (status !== 'awaiting_approval' && status !== 'unknown') return undefined;
  const type = `call.${status}` as const;
  const subscriptions = progress.context.billing?.subscribers?.[type];
  if (!subscriptions || before?.status === status || spec.tool?.speaker || spec.repeatOf) return undefined;
  const data = {
    call_id: id,
    tool: spec.toolName,
    agent: spec.agent ?? null,
    conversation_id: after.conversationId ?? null,
    turn_id: spec.turnId ?? null,
    trace_id: traceIdOf(spec.traceparent),
    ...(status === 'unknown'
      ? { error_code: progress.error?.code ?? null }
      : { approval_expires_at: progress.approvalExpiresAt ?? null }),
  };
  return {
    id: derivedId(id, type),
    tenant_id: after.tenantId,
    occurred_at: new Date().toISOString(),
    amounts: {},
    notice: { type, subscriptions, data: data as JsonObject },
  };
}
