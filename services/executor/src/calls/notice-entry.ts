import { derivedId, type UsageEntry } from '#contracts';
import type { JsonObject } from '#json';
import { traceIdOf } from '#telemetry';
import type { StoredCall } from './stored-call';

/** What subscribers must hear of a write. No such write starts a call or releases budget, so it has no usage. */
export function noticeEntryOf(before: StoredCall | undefined, after: StoredCall): UsageEntry | undefined {
  const { id, status, spec, progress } = after;
  if (status !== 'awaiting_approval' && status !== 'unknown') return undefined;
  const type = `call.${status}` as const;
  const subscriptions = progress.context.billing?.subscribers?.[type];
  if (!subscriptions || before?.status === status || spec.tool?.speaker) return undefined;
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
