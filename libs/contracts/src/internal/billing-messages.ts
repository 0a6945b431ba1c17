import { type Static, Type } from '@sinclair/typebox';
import { NotificationEvent } from '../api/subscriptions';
import { usageFields } from '../api/usage';
import { TenantLimits } from '../caller';
import { defineRequest } from '../messaging';
import { AnyObject, Count, Id, Nothing, Timestamp } from '../shapes';

/** An event for subscribers. `data` holds ids, names and codes, and nothing that was said, sent or answered. */
export const PendingNotification = Type.Object({
  type: NotificationEvent,
  subscriptions: Type.Array(Id),
  data: AnyObject,
});
export type PendingNotification = Static<typeof PendingNotification>;

/**
 * What one call or one model attempt used, under its id. It settles the reservation with that id; an entry
 * with no amounts only releases it.
 */
export const UsageEntry = Type.Object({
  id: Id,
  tenant_id: Id,
  occurred_at: Timestamp,
  agent: Type.Optional(Type.String()),
  tool: Type.Optional(Type.String()),
  model: Type.Optional(Type.String()),
  /** The provider reported no token counts. */
  estimated: Type.Optional(Type.Boolean()),
  amounts: Type.Partial(Type.Object(usageFields)),
  /** Makes it an entry that only carries this, under an id of its own, and stays out of the ledger. */
  notice: Type.Optional(PendingNotification),
});
export type UsageEntry = Static<typeof UsageEntry>;

/** Answered once the entries have committed. An id that is already in the ledger is skipped. */
export const RecordUsage = defineRequest(
  'billing',
  'usage.record',
  Type.Object({ entries: Type.Array(UsageEntry) }),
  Nothing,
);

/**
 * Holds budget under the id of a call or a model attempt, or fails with `budget_exceeded`. A repeat holds
 * nothing more, and neither does one whose usage is already recorded.
 */
export const ReserveBudget = defineRequest(
  'billing',
  'budget.reserve',
  Type.Object({
    tenant_id: Id,
    limits: TenantLimits,
    id: Id,
    tool_calls: Type.Optional(Count),
    tokens: Type.Optional(Count),
    spend_micros: Type.Optional(Count),
  }),
  Nothing,
  { batched: true },
);

/** Fails with `budget_exceeded` once any monthly limit is used up. */
export const CheckBudget = defineRequest(
  'billing',
  'budget.check',
  Type.Object({ tenant_id: Id, limits: TenantLimits }),
  Nothing,
  { batched: true },
);

/** Counts one request, or fails with `rate_limited` and `retry_after_ms`. */
export const AdmitRequest = defineRequest(
  'billing',
  'requests.admit',
  Type.Object({ tenant_id: Id, requests_per_minute: Count }),
  Nothing,
  { batched: true },
);

export function hasMonthlyLimit(limits: TenantLimits): boolean {
  return (
    (limits.tool_calls_per_month ?? limits.tokens_per_month ?? limits.spend_micros_per_month) !== undefined
  );
}
