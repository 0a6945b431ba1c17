import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { Bus } from '#bus';
import { GetInsights, namesAskedBy, SummarizeCalls, timeRangeOf } from '#contracts';
import type { InsightSelection, InsightsQuery, PayloadOf, ReplyOf } from '#contracts';
import { Database } from '#database';
import { periodsOf, readInsights } from '#insights';
import { insightsView } from './insights-view';

@Controller()
export class InsightsController {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  @MessagePattern(GetInsights.subject)
  async get(
    @Payload() { caller, query }: PayloadOf<typeof GetInsights>,
  ): Promise<ReplyOf<typeof GetInsights>> {
    const selection = selectionOf(caller.tenant_id, query);
    // Only calls have tools, so any other breakdown gives the totals of the rest.
    const group_by = selection.group_by === 'tool' ? 'agent' : selection.group_by;
    const [calls, others] = await Promise.all([
      this.bus.request(SummarizeCalls, selection),
      selection.labels.tool === undefined
        ? readInsights(this.database, { ...selection, group_by }, ['turns', 'model_calls'])
        : {},
    ]);
    return { body: insightsView(selection, { calls, ...others }, query) };
  }
}

function selectionOf(tenant_id: string, query: InsightsQuery): InsightSelection {
  const { group_by = 'tool', include_tests = false, status, error_code } = query;
  const { tool, agent, model } = namesAskedBy(query);
  const labelOf = (name: string | null | undefined): string | undefined => (name === null ? '' : name);
  return {
    tenant_id,
    periods: periodsOf(timeRangeOf(query), Date.now()),
    group_by,
    labels: { tool: labelOf(tool), agent: labelOf(agent), model: labelOf(model), status, error_code },
    include_tests,
  };
}
