import type { ReactNode } from 'react';
import type { Plan, Tenant, TenantLimits } from '#contracts';
import { type Column, formatBytes, formatCount, formatMoney } from '../../kit';
import type { AmountKind } from '../settings/amount-text';

export const LIMIT_FIELDS: readonly { name: keyof TenantLimits; label: string; kind: AmountKind }[] = [
  { name: 'tool_calls_per_month', label: 'Tool calls a month', kind: 'count' },
  { name: 'tokens_per_month', label: 'Tokens a month', kind: 'count' },
  { name: 'spend_micros_per_month', label: 'Spend a month', kind: 'money' },
  { name: 'requests_per_minute', label: 'Requests a minute', kind: 'count' },
  { name: 'storage_bytes', label: 'Storage', kind: 'bytes' },
];

export type LimitHolder = 'tenant' | 'user';

/** A tenant's storage always has a limit, which only the server knows unless it is set. */
export function formatLimit(limit: number | undefined, kind: AmountKind, holder: LimitHolder): string {
  if (limit === undefined) return kind === 'bytes' && holder === 'tenant' ? 'Server default' : 'No limit';
  return { count: formatCount, money: formatMoney, bytes: formatBytes }[kind](limit);
}

/** Those that apply: the tenant's own, and otherwise its plan's. */
export function limitsOf(tenant: Tenant, plans: readonly Plan[]): TenantLimits {
  return { ...plans.find(({ name }) => name === tenant.plan)?.limits, ...tenant.limits };
}

export function limitCell(limit: number | undefined, kind: AmountKind, holder: LimitHolder): ReactNode {
  return (
    <span className={limit === undefined ? 'muted' : undefined}>{formatLimit(limit, kind, holder)}</span>
  );
}

export function limitColumns<Row>(
  holder: LimitHolder,
  limitsOfRow: (row: Row) => TenantLimits,
): Column<Row>[] {
  return LIMIT_FIELDS.map(({ name, label, kind }) => ({
    header: label,
    align: 'right',
    cell: (row) => limitCell(limitsOfRow(row)[name], kind, holder),
  }));
}
