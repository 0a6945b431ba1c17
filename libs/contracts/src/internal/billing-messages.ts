import { type Static, Type } from '@sinclair/typebox';
import { NotificationEvent } from '../api/subscriptions';
import { usageFields } from '../api/usage';
import { TenantLimits, type WorkContext } from '../caller';
import { defineRequest } from '../messaging';
import { AnyObject, Count, Id, Nothing, Timestamp } from '../shapes';
import { AuditedAction } from './audit-messages';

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
  user: Type.Optional(Type.String()),
  occurred_at: Timestamp,
  agent: Type.Optional(Type.String()),
  tool: Type.Optional(Type.String()),
  model: Type.Optional(Type.String()),
  /** The provider reported no token counts. */
  estimated: Type.Optional(Type.Boolean()),
  amounts: Type.Partial(Type.Object(usageFields)),
  /** Makes it an entry that only carries this, under an id of its own, and stays out of the ledger. */
  notice: Type.Optional(PendingNotification),
  /** Likewise. It goes to the registry's audit log. */
  audit: Type.Optional(AuditedAction),
});
export type UsageEntry = Static<typeof UsageEntry>;

/** Answered once the entries have committed. An id that is already in the ledger is skipped. */
export const RecordUsage = defineRequest(
  'billing',
  'usage.record',
  Type.Object({ entries: Type.Array(UsageEntry) }),
  Nothing,
);

/** Whose budget work counts against. `user` is set only if users have limits, which billing then looks up. */
export const BudgetHolder = Type.Object({
  tenant_id: Id,
  limits: TenantLimits,
  user: Type.Optional(Type.String()),
  /** Nobody is notified or alerted when a test's work is refused. */
  is_test: Type.Optional(Type.Boolean()),
});
export type BudgetHolder = Static<typeof BudgetHolder>;

/**
 * Holds budget under the id of a call or a model attempt, or fails with `budget_exceeded`. A repeat holds
 * nothing more, and neither does one whose usage is already recorded.
 */
export const ReserveBudget = defineRequest(
  'billing',
  'budget.reserve',
  Type.Object({
    ...BudgetHolder.properties,
    id: Id,
    tool_calls: Type.Optional(Count),
    tokens: Type.Optional(Count),
    spend_micros: Type.Optional(Count),
  }),
  Nothing,
  { batched: true },
);

/** Fails with `budget_exceeded` once any monthly limit is used up. */
export const CheckBudget = defineRequest('billing', 'budget.check', BudgetHolder, Nothing, { batched: true });

/** Counts one request, or fails with `rate_limited` and `retry_after_ms`. */
export const AdmitRequest = defineRequest(
  'billing',
  'requests.admit',
  Type.Object({ tenant_id: Id, requests_per_minute: Count, low_priority: Type.Optional(Type.Boolean()) }),
  Nothing,
  { batched: true },
);

/** Counts one request that starts work for a user, as `AdmitRequest` does. Its owner asks, who knows the user. */
export const AdmitUserRequest = defineRequest(
  'billing',
  'requests.admit_user',
  Type.Object({ tenant_id: Id, user: Type.String() }),
  Nothing,
  { batched: true },
);

/** The work's user, if a limit may hold for them. None holds for a test's. */
export function limitedUserOf({ user, billing, test }: WorkContext): string | undefined {
  return billing?.limits_users && !test ? user : undefined;
}

/** Absent where no monthly limit can hold, so that billing need not be asked. */
export function budgetHolderOf(context: WorkContext): BudgetHolder | undefined {
  const { tenant_id, limits, test } = context;
  const user = limitedUserOf(context);
  return user !== undefined || hasMonthlyLimit(limits)
    ? { tenant_id, limits, user, is_test: test && true }
    : undefined;
}

export function hasMonthlyLimit(limits: TenantLimits): boolean {
  return (
    (limits.tool_calls_per_month ?? limits.tokens_per_month ?? limits.spend_micros_per_month) !== undefined
  );
}
