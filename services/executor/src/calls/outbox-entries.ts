import { ApproveCall, RejectCall, ResolveCall, RetryCall } from '#contracts';
import { type AuditedAction, budgetHolderOf, derivedId, hasCallEnded } from '#contracts';
import type { Author, UsageEntry } from '#contracts';
import type { JsonObject } from '#json';
import { traceIdOf } from '#telemetry';
import { isTestCall, type StoredCall, userOf } from './stored-call';

/** In micro-units, at the prices of the moment when the call was accepted or approved. */
export function priceOf({ spec, progress }: StoredCall): number | undefined {
  const prices = progress.context.billing?.call_prices;
  const target = spec.tool?.target;
  return target?.type === 'builtin' ? prices?.builtin_micros?.[target.name] : prices?.custom_micros;
}

/** What must commit together with a write. A test's call is not counted, notified or audited. */
export function outboxEntriesOf(before: StoredCall | undefined, after: StoredCall): UsageEntry[] {
  if (isTestCall(after)) return [];
  return [
    usageEntryOf(before, after),
    notificationEntryOf(before, after),
    auditEntryOf(before, after),
  ].filter((entry) => entry !== undefined);
}

/**
 * A call makes one usage entry at most: it is counted when it first starts, or it ends unstarted and releases its
 * budget. A reservation may be in flight for any stored call that is queued, or has been.
 */
function usageEntryOf(before: StoredCall | undefined, after: StoredCall): UsageEntry | undefined {
  if (before?.progress.counted || after.spec.tool?.speaker) return undefined;
  const { counted, context } = after.progress;
  const mayHoldBudget = before?.status === 'queued' || before?.status === 'awaiting_connection';
  const releases = mayHoldBudget && hasCallEnded(after.status) && budgetHolderOf(context) !== undefined;
  if (!counted && !releases) return undefined;
  return entryOf(after, after.id, {
    agent: after.spec.agent,
    tool: after.spec.tool?.name,
    amounts: counted ? { tool_calls: 1, tool_cost_micros: priceOf(after) } : {},
  });
}

function notificationEntryOf(before: StoredCall | undefined, after: StoredCall): UsageEntry | undefined {
  const { id, status, spec, progress } = after;
  if (status !== 'awaiting_approval' && status !== 'awaiting_connection' && status !== 'unknown')
    return undefined;
  const type = `call.${status}` as const;
  const subscriptions = progress.context.billing?.subscribers?.[type];
  if (!subscriptions || before?.status === status || spec.tool?.speaker || spec.repeatOf) return undefined;
  const details = {
    awaiting_approval: { approval_expires_at: progress.approvalExpiresAt ?? null },
    awaiting_connection: {
      connector: progress.connectionWait?.connector,
      connection_expires_at: progress.connectionWait?.expiresAt,
    },
    unknown: { error_code: progress.error?.code ?? null },
  };
  const user = userOf(after);
  const data = {
    call_id: id,
    tool: spec.toolName,
    agent: spec.agent ?? null,
    conversation_id: after.conversationId ?? null,
    turn_id: spec.turnId ?? null,
    ...(user !== undefined && { user }),
    trace_id: traceIdOf(spec.traceparent),
    ...details[status],
  };
  // A call can wait for several connections.
  const occasion = status === 'awaiting_connection' ? [before?.revision ?? 0] : [];
  return entryOf(after, derivedId(id, type, ...occasion), {
    notice: { type, subscriptions, data: data as JsonObject },
  });
}

function auditEntryOf(before: StoredCall | undefined, after: StoredCall): UsageEntry | undefined {
  const audit = auditedActionOf(before, after);
  return audit && entryOf(after, derivedId(after.id, audit.action), { audit });
}

/** Reasons and notes are left out: they may name a user, and the log outlives erasure. */
function auditedActionOf(before: StoredCall | undefined, after: StoredCall): AuditedAction | undefined {
  const { id, spec, progress } = after;
  const { decision, resolution } = progress;
  const audited = (
    action: string,
    author?: Author,
    details?: JsonObject,
    target = id,
  ): AuditedAction | undefined =>
    author && { action, target, author, details: { tool: spec.tool?.name ?? null, ...details } };
  if (!before)
    return after.retriedBy && audited(RetryCall.id, after.retriedBy, { retry_id: id }, spec.retryOf);
  if (decision && !before.progress.decision)
    return audited(decision.approved ? ApproveCall.id : RejectCall.id, decision.author);
  if (resolution && !before.progress.resolution)
    return audited(ResolveCall.id, resolution.author, { outcome: resolution.outcome });
  return undefined;
}

function entryOf(call: StoredCall, id: string, fields: Partial<UsageEntry>): UsageEntry {
  const occurred_at = new Date().toISOString();
  return { id, tenant_id: call.tenantId, user: userOf(call), occurred_at, amounts: {}, ...fields };
}
