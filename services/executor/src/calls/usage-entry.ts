import { hasCallEnded, hasMonthlyLimit, type UsageEntry } from '#contracts';
import { priceOf } from './call-price';
import type { StoredCall } from './stored-call';

/**
 * What billing must hear of a write. A call makes one entry at most: it is counted when it first starts, or it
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
