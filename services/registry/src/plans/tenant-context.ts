import type { BillingContext, PlanSettings, TenantLimits, WorkContext } from '#contracts';
import { parseStoredJson } from '#json';

export interface TenantContextRow {
  limits: string;
  subscribers: string | null;
  settings: string;
}

/** Of `tenants t` joined with `plans p`. */
export const TENANT_CONTEXT_COLUMNS = 't.limits, t.subscribers, p.settings';

/** The context in which a tenant's work starts. Each limit of its own takes the place of its plan's. */
export function tenantContextOf(tenant_id: string, row: TenantContextRow): WorkContext {
  const { limits: defaults, call_prices } = parseStoredJson<PlanSettings>(row.settings);
  const limits = { ...defaults, ...parseStoredJson<TenantLimits>(row.limits) };
  const subscribers = row.subscribers
    ? parseStoredJson<BillingContext['subscribers']>(row.subscribers)
    : undefined;
  return {
    tenant_id,
    limits,
    billing: call_prices || subscribers ? { call_prices, subscribers } : undefined,
  };
}
