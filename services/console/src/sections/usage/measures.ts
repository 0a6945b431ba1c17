import type { TenantLimits, UsageGroup } from '#contracts';
import { type Unit, UNITS } from '../../kit';

export type Totals = Omit<UsageGroup, 'day' | 'agent' | 'tool' | 'model'>;

/** What a monthly limit applies to. */
export interface Measure extends Unit {
  id: string;
  label: string;
  limit: keyof TenantLimits;
  /** The fields of usage that add up to it, with their labels. */
  parts: readonly { field: keyof Totals; label: string }[];
}

export const MEASURES: readonly Measure[] = [
  {
    ...UNITS.count,
    id: 'calls',
    label: 'Tool calls',
    limit: 'tool_calls_per_month',
    parts: [{ field: 'tool_calls', label: 'Tool calls' }],
  },
  {
    ...UNITS.count,
    id: 'tokens',
    label: 'Tokens',
    limit: 'tokens_per_month',
    parts: [
      { field: 'input_tokens', label: 'Input' },
      { field: 'output_tokens', label: 'Output' },
    ],
  },
  {
    ...UNITS.money,
    id: 'spend',
    label: 'Spend',
    limit: 'spend_micros_per_month',
    parts: [
      { field: 'model_cost_micros', label: 'Models' },
      { field: 'tool_cost_micros', label: 'Tools' },
    ],
  },
];

export function amountOf({ parts }: Pick<Measure, 'parts'>, totals: Totals): number {
  return parts.reduce((sum, { field }) => sum + Number(String(totals[field])), 0);
}
