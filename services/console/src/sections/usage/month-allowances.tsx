import type { ReactNode } from 'react';
import type { TenantLimits, Usage } from '#contracts';
import { formatCount, formatMoney, Meter, Stat } from '../../kit';

interface MonthProps {
  usage: Usage;
  limits: TenantLimits;
  withoutLimit?: string;
}

export function MonthAllowances({ usage, limits, withoutLimit }: MonthProps): ReactNode {
  return (
    <>
      <Allowance
        label="Tool calls this month"
        used={usage.tool_calls}
        limit={limits.tool_calls_per_month}
        withoutLimit={withoutLimit}
      />
      <Allowance
        label="Tokens this month"
        used={usage.input_tokens + usage.output_tokens}
        limit={limits.tokens_per_month}
        withoutLimit={withoutLimit}
      />
      <Allowance
        label="Spend this month"
        used={usage.tool_cost_micros + usage.model_cost_micros}
        limit={limits.spend_micros_per_month}
        withoutLimit={withoutLimit}
        format={formatMoney}
      />
    </>
  );
}

interface AllowanceProps {
  label: string;
  used: number;
  limit?: number;
  /** What to say where there is none. */
  withoutLimit?: string;
  format?: (amount: number) => string;
}

export function Allowance({
  label,
  used,
  limit,
  withoutLimit = 'No limit',
  format = formatCount,
}: AllowanceProps): ReactNode {
  return (
    <Stat label={label} value={format(used)}>
      <p className="muted small">{limit === undefined ? withoutLimit : `of ${format(limit)}`}</p>
      {limit !== undefined && <Meter label={label} value={used} max={limit} />}
    </Stat>
  );
}
