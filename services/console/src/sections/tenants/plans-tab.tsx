import type { ReactNode } from 'react';
import type { Plan } from '#contracts';
import { usePages } from '../../api';
import { Badge, type Column, formatMoney, PagedTable } from '../../kit';
import { limitCell, limitColumns } from './limits';

const COLUMNS: Column<Plan>[] = [
  {
    header: 'Name',
    cell: ({ name, retired }) => (
      <div className="row">
        <span className="strong">{name}</span>
        {retired && <Badge tone="warning">Retired</Badge>}
      </div>
    ),
  },
  { header: 'Monthly fee', align: 'right', cell: (plan) => formatMoney(plan.monthly_fee_micros) },
  {
    header: 'Price of a custom call',
    align: 'right',
    cell: (plan) => formatMoney(plan.call_prices.custom_micros ?? 0),
  },
  { header: 'Custom tools', align: 'right', cell: (plan) => limitCell(plan.custom_tools, 'count', 'tenant') },
  ...limitColumns('tenant', (plan: Plan) => plan.limits),
];

export function PlansTab(): ReactNode {
  return (
    <>
      <p className="muted">
        Plans are set in <code>TOOLBUS_PLANS</code>, and read when the registry starts.
      </p>
      <PagedTable
        label="Plans"
        list={usePages<Plan>('/v1/plans')}
        columns={COLUMNS}
        rowKey={({ name }) => name}
      />
    </>
  );
}
