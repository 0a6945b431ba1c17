import { Injectable } from '@nestjs/common';
import { ToolbusError } from '#contracts';
import { Metrics } from '#telemetry';

export const LIMITED_AMOUNT = {
  tool_calls_per_month: 'tool_calls',
  tokens_per_month: 'tokens',
  spend_micros_per_month: 'spend_micros',
} as const;

export type MonthlyLimit = keyof typeof LIMITED_AMOUNT;

/** The limit that has refused work. */
export interface Limit<Name extends string = MonthlyLimit> {
  holder: 'tenant' | 'user';
  name: Name;
  allowed: number;
}

const MONEY = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 6 });

const ADVICE = {
  tenant: 'Ask the operator to raise it, or wait for the next month (UTC).',
  user: 'Raise it, or wait for the next month (UTC).',
};

/** It leaves out the user's id, as the text can reach a model and the log. */
function describe({ holder, name, allowed }: Limit<string>): string {
  const limit =
    name === 'spend_micros_per_month'
      ? `monthly spend limit of ${amountOf(allowed, name)} (${name})`
      : `limit ${name} of ${allowed}`;
  return `${holder === 'user' ? "This user's" : 'The'} ${limit}`;
}

/** People think of a spend in whole units of their currency. */
function amountOf(amount: number, limit: string): string {
  return limit === 'spend_micros_per_month' ? MONEY.format(`${amount}e-6` as `${number}`) : String(amount);
}

export function limitUsedUp(limit: Limit): ToolbusError {
  return new ToolbusError(
    'budget_exceeded',
    `${describe(limit)} is used up, counting work in progress. ${ADVICE[limit.holder]}`,
  );
}

export function noRoomFor(wanted: number, limit: Limit): ToolbusError {
  if (wanted === 1) return limitUsedUp(limit);
  return new ToolbusError(
    'budget_exceeded',
    `${describe(limit)} has no room for the ${amountOf(wanted, limit.name)} that this may need, counting work in progress. ${ADVICE[limit.holder]}`,
  );
}

export function rateReached(limit: Limit<'requests_per_minute'>, retry_after_ms: number): ToolbusError {
  return new ToolbusError(
    'rate_limited',
    `${describe(limit)} is reached. Try again in ${Math.ceil(retry_after_ms / 1000)} s.`,
    { retry_after_ms },
  );
}

export function rateKeptFree(allowed: number, retry_after_ms: number): ToolbusError {
  return new ToolbusError(
    'rate_limited',
    `The rest of the limit requests_per_minute of ${allowed} is kept for requests without "Toolbus-Priority: low".`,
    { retry_after_ms },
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
    this.refusals = {
      tenant: metrics.counter('toolbus_quota_refusals_total', "Work that a tenant's limit refused.", [
        'limit',
      ]),
      user: metrics.counter('toolbus_user_refusals_total', "Work that a user's limit refused.", ['limit']),
    };
    for (const counter of Object.values(this.refusals)) for (const limit of LIMITS) counter.inc({ limit }, 0);
  }

  add({ holder, name }: Limit<(typeof LIMITS)[number]>): void {
    this.refusals[holder].inc({ limit: name });
  }
}
