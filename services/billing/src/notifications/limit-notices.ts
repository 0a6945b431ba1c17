import { type BillingAccount, derivedId } from '#contracts';
import type { MonthlyLimit } from '../budget/refusals';
import { exactly } from '../reports/totals';
import type { NoticeEntry } from './queue';

export const APPROACHING_PERCENT = 80;

export interface LimitUse {
  tenant_id: string;
  month: string;
  name: MonthlyLimit;
  used: string;
  /** The values of this limit that have refused work when nearly used up. */
  refused_at: string[];
}

/** All that a tenant's subscriptions should have heard of one limit by now. The same facts give the same ids. */
export function limitNoticesOf({ limits, billing }: BillingAccount, use: LimitUse, now: Date): NoticeEntry[] {
  const { tenant_id, month, name } = use;
  const allowed = limits[name];
  if (allowed === undefined) return [];
  const hasUsed = (percent: number): boolean => BigInt(use.used) * 100n >= BigInt(allowed) * BigInt(percent);
  // Work is refused when it might not fit, so a limit on tokens or spend stops a tenant short of 100%.
  const isReached = hasUsed(100) || use.refused_at.includes(String(allowed));
  const levels = [
    { type: 'limit.approaching', percent: APPROACHING_PERCENT, holds: hasUsed(APPROACHING_PERCENT) },
    { type: 'limit.reached', percent: 100, holds: isReached },
  ] as const;
  return levels
    .filter(({ holds }) => holds)
    .flatMap(({ type, percent }) =>
      (billing?.subscribers?.[type] ?? []).map((subscription) => ({
        id: derivedId(subscription, type, month, name, allowed),
        tenant_id,
        occurred_at: now.toISOString(),
        notice: {
          type,
          subscriptions: [subscription],
          data: { limit: name, month, percent, allowed, used: exactly(use.used) },
        },
      })),
    );
}
