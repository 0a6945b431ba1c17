import type { ReactNode } from 'react';
import type { Statement } from '#contracts';
import { Card, type Column, Empty, Stat, Table, formatCount, formatDay, formatMoney } from '../../kit';

const nameOf = (name: string | null): ReactNode => name ?? <span className="muted">–</span>;

const FEE_COLUMNS: Column<Statement['fees'][number]>[] = [
  { header: 'Plan', cell: ({ plan }) => plan },
  { header: 'Period', cell: ({ from, to }) => `${formatDay(from)} to ${formatDay(to)}` },
  { header: 'Monthly fee', align: 'right', cell: (line) => formatMoney(line.monthly_fee_micros) },
  { header: 'Amount', align: 'right', cell: (line) => formatMoney(line.amount_micros) },
];

const USAGE_COLUMNS: Column<Statement['usage'][number]>[] = [
  { header: 'Agent', cell: ({ agent }) => nameOf(agent) },
  { header: 'Tool', cell: ({ tool }) => nameOf(tool) },
  { header: 'Model', cell: ({ model }) => nameOf(model) },
  { header: 'Tool calls', align: 'right', cell: (line) => formatCount(line.tool_calls) },
  { header: 'Model requests', align: 'right', cell: (line) => formatCount(line.model_calls) },
  { header: 'Input tokens', align: 'right', cell: (line) => formatCount(line.input_tokens) },
  { header: 'Output tokens', align: 'right', cell: (line) => formatCount(line.output_tokens) },
  { header: 'Amount', align: 'right', cell: (line) => formatMoney(line.amount_micros) },
];

export function StatementView({ statement, isOpen }: { statement: Statement; isOpen: boolean }): ReactNode {
  const { fees, usage, totals } = statement;
  const usageMicros = BigInt(String(totals.amount_micros)) - BigInt(String(totals.fee_micros));
  const estimated = formatCount(totals.estimated_model_calls);
  return (
    <>
      <div className="columns">
        <Stat label="Plan fees" value={formatMoney(totals.fee_micros)} />
        <Stat label="Calls and tokens" value={formatMoney(usageMicros)} />
        <Stat label={isOpen ? 'Total so far' : 'Total'} value={formatMoney(totals.amount_micros)} />
      </div>
      <Card title="Fees" description={isOpen && "The fee is counted to the month's end."} flush>
        <Table
          label="Fees"
          rows={fees}
          columns={FEE_COLUMNS}
          rowKey={({ from, plan }) => `${from} ${plan}`}
          empty={<Empty title="No fees in this month" />}
        />
      </Card>
      <Card
        title="Usage"
        description={
          estimated !== '0' &&
          `Model requests whose tokens are estimated, as the provider reported none: ${estimated}.`
        }
        flush
      >
        <Table
          label="Usage"
          rows={usage}
          columns={USAGE_COLUMNS}
          rowKey={({ agent, tool, model }) => [agent, tool, model].join(' ')}
          empty={<Empty title="No usage in this month" />}
        />
      </Card>
    </>
  );
}
