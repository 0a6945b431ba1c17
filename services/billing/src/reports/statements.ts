import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type FeeLine, type PlanPeriod, ReadPlanHistory, type Statement, ToolbusError } from '#contracts';
import { Breakdowns } from './breakdowns';
import { boundsOf, daysOf, monthOf } from './calendar';
import { eachMeasure, sumOf } from './totals';

/** Each line has three names of bounded length, so this keeps a statement within one reply. */
const MAX_USAGE_LINES = 50_000;

@Injectable()
export class Statements {
  constructor(
    private readonly bus: Bus,
    private readonly breakdowns: Breakdowns,
  ) {}

  /** The totals are sums of the lines, which one query reads, so they agree while usage comes in. */
  async of(tenant_id: string, month: string): Promise<Statement> {
    if (month > monthOf(Date.now())) {
      throw new ToolbusError('not_found', `There is no statement for ${month}, which has not begun.`);
    }
    const [{ tenant_name, periods, deleted_at }, groups] = await Promise.all([
      this.bus.request(ReadPlanHistory, { tenant_id }),
      this.breakdowns.groups(
        { tenant_id },
        ['agent', 'tool', 'model'],
        daysOf(month),
        [],
        MAX_USAGE_LINES + 1,
      ),
    ]);
    if (groups.length > MAX_USAGE_LINES) {
      const detail = `A statement holds at most ${MAX_USAGE_LINES} lines of usage. Page through the usage breakdown instead.`;
      throw new ToolbusError('too_large', detail);
    }
    const fees = feeLinesOf(periods, month, deleted_at);
    const usage = groups.map(({ agent = null, tool = null, model = null, ...amounts }) => {
      const amount_micros = sumOf([amounts.tool_cost_micros, amounts.model_cost_micros]);
      return { agent, tool, model, ...amounts, amount_micros };
    });
    const totals = {
      ...eachMeasure((measure) => sumOf(usage.map((line) => line[measure]))),
      fee_micros: sumOf(fees.map((line) => line.amount_micros)),
      amount_micros: sumOf([...fees, ...usage].map((line) => line.amount_micros)),
    };
    return { tenant_id, tenant_name, month, fees, usage, totals };
  }
}

/** Each period pays for its share of the month. The last one lasts until the tenant is deleted. */
export function feeLinesOf(periods: PlanPeriod[], month: string, deletedAt?: string): FeeLine[] {
  const { start, end } = boundsOf(month);
  const inMonth = (time?: string): number => (time ? Math.min(Math.max(Date.parse(time), start), end) : end);

  return periods.flatMap((period, index) => {
    const [from, to] = [inMonth(period.since), inMonth(periods[index + 1]?.since ?? deletedAt)];
    if (to <= from) return [];
    const { plan, monthly_fee_micros } = period;
    // Rounding the running total, and not each part, makes the parts at one fee add up to that fee.
    const dueBy = (time: number): bigint =>
      (BigInt(monthly_fee_micros) * BigInt(time - start)) / BigInt(end - start);
    return {
      plan,
      from: new Date(from).toISOString(),
      to: new Date(to).toISOString(),
      monthly_fee_micros,
      amount_micros: Number(dueBy(to) - dueBy(from)),
    };
  });
}
