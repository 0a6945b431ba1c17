import type { BillingContext, WorkContext } from '#contracts';
import { storedFormat } from '#database';
import { LIMITS_FORMAT } from '../storage/entities';
import { PLAN_FORMAT } from './plan-rows';

/** The ids of the enabled subscriptions to each event. */
export const SUBSCRIBERS_FORMAT = storedFormat<NonNullable<BillingContext['subscribers']>>();

export interface TenantContextRow {
  limits: string;
  subscribers: string | null;
  limits_users: boolean;
  settings: string;
}

/** Of `tenants t` joined with `plans p`. */
export const TENANT_CONTEXT_COLUMNS =
  't.limits, t.subscribers, t.has_user_limits OR t.user_defaults IS NOT NULL AS limits_users, p.settings';

/** The context in which a tenant's work starts. Each limit of its own takes the place of its plan's. */
export function tenantContextOf(tenant_id: string, row: TenantContextRow): WorkContext {
  const { limits: defaults, call_prices } = PLAN_FORMAT.read(row.settings);
  const limits = { ...defaults, ...LIMITS_FORMAT.read(row.limits) };
  const subscribers = row.subscribers ? SUBSCRIBERS_FORMAT.read(row.subscribers) : undefined;
  const limits_users = row.limits_users || undefined;
  return {
    tenant_id,
    limits,
    billing:
      call_prices || subscribers || limits_users ? { call_prices, subscribers, limits_users } : undefined,
  };
}
