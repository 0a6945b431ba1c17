import { Injectable } from '@nestjs/common';
import { type PayloadOf, type ReserveBudget, type TenantLimits, ToolbusError } from '#contracts';
import { Metrics } from '#telemetry';

export const LIMITED_AMOUNT = {
  tool_calls_per_month: 'tool_calls',
  tokens_per_month: 'tokens',
  spend_micros_per_month: 'spend_micros',
} as const;

export type MonthlyLimit = keyof typeof LIMITED_AMOUNT;

const ADVICE = 'Ask the operator to raise it, or wait for the next month (UTC).';

export function limitUsedUp(limits: TenantLimits, limit: MonthlyLimit): ToolbusError {
  return new ToolbusError(
    'budget_exceeded',
    `The limit ${limit} of ${limits[limit]} is used up, counting work in progress. ${ADVICE}`,
  );
}

export function noRoomFor(reservation: PayloadOf<typeof ReserveBudget>, limit: MonthlyLimit): ToolbusError {
  const wanted = reservation[LIMITED_AMOUNT[limit]];
  if (wanted === 1) return limitUsedUp(reservation.limits, limit);
  return new ToolbusError(
    'budget_exceeded',
    `The limit ${limit} of ${reservation.limits[limit]} has no room for the ${wanted} that this may need, counting work in progress. ${ADVICE}`,
  );
}

const LIMITS = [
  'requests_per_minute',
  'tool_calls_per_month',
  'tokens_per_month',
  'spend_micros_per_month',
] as const;

/** Counted here, where a refusal is decided, and not in the services that pass it on. */
@Injectable()
export class RefusalMetrics {
  private readonly refusals;

  constructor(metrics: Metrics) {
    this.refusals = metrics.counter('toolbus_quota_refusals_total', 'Work that a limit refused.', ['limit']);
    for (const limit of LIMITS) this.refusals.inc({ limit }, 0);
  }

  add(limit: (typeof LIMITS)[number]): void {
    this.refusals.inc({ limit });
  }
}
