import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type InsightSelection, SummarizeCalls, type WorkSummary } from '#contracts';
import { Database } from '#database';
import { readInsights } from '#insights';

/** The calls' part of insights, which the orchestrator asks for. */
@Controller()
export class InsightsController {
  constructor(private readonly database: Database) {}

  @MessagePattern(SummarizeCalls.subject)
  async summarize(@Payload() selection: InsightSelection): Promise<WorkSummary> {
    return (await readInsights(this.database, selection, ['calls'])).calls;
  }
}
