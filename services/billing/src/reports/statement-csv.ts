import type { Statement, TextFile } from '#contracts';
import { writeCsv } from '#csv';
import { MEASURES } from './totals';

const COLUMNS = [
  ...['tenant_id', 'tenant_name', 'month', 'type'],
  ...['plan', 'from', 'to', 'monthly_fee_micros'],
  ...['agent', 'tool', 'model', ...MEASURES],
  'amount_micros',
];

/** One row for each line and none for the totals, so that a column's sum is its total. */
export function csvOf({ tenant_id, tenant_name, month, fees, usage }: Statement): TextFile {
  const heading = { tenant_id, tenant_name, month };
  const rows = [
    ...fees.map((line) => ({ ...heading, type: 'fee', ...line })),
    ...usage.map((line) => ({ ...heading, type: 'usage', ...line })),
  ];
  const text = writeCsv(rows, COLUMNS);
  return { name: `statement-${month}-${tenant_id}.csv`, text };
}
