import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  AddSuiteCase,
  ListSuiteSummaries,
  notFound,
  type PayloadOf,
  type ReplyOf,
  ResolveSuite,
} from '#contracts';
import { Definitions } from '../definitions/definitions';
import { Versions } from '../definitions/versions';
import { Transactions } from '../storage/transactions';
import { CaseAdder } from './case-adder';
import type { SuiteBody } from './normalise-suite';
import { suiteKind } from './suite-kind';

@Controller()
export class SuitesController {
  constructor(
    private readonly transactions: Transactions,
    private readonly adder: CaseAdder,
    private readonly definitions: Definitions,
  ) {}

  @MessagePattern(ListSuiteSummaries.subject)
  async listSummaries(
    @Payload() { caller, query }: PayloadOf<typeof ListSuiteSummaries>,
  ): Promise<ReplyOf<typeof ListSuiteSummaries>> {
    const { data, next_cursor } = await this.definitions.list(caller, suiteKind, query);
    const summaries = data.map(({ cases, ...suite }) => ({ ...suite, case_count: cases.length }));
    return { body: { data: summaries, next_cursor } };
  }

  @MessagePattern(AddSuiteCase.subject)
  addCase(@Payload() request: PayloadOf<typeof AddSuiteCase>): Promise<ReplyOf<typeof AddSuiteCase>> {
    return this.adder.add(request);
  }

  @MessagePattern(ResolveSuite.subject)
  resolve(
    @Payload() { tenant_id, name, definition }: PayloadOf<typeof ResolveSuite>,
  ): Promise<ReplyOf<typeof ResolveSuite>> {
    const unsaved = definition && suiteKind.normalise(definition, name);
    return this.transactions.read(tenant_id, async (rows) => {
      if (unsaved) {
        await suiteKind.link(unsaved, name, rows);
        return { agent: unsaved.agent, cases: unsaved.cases };
      }
      const newest = await new Versions<SuiteBody>(rows, suiteKind.name).current(name);
      if (!newest) throw notFound(suiteKind.name, name);
      const { version, created_at, body } = newest;
      return { agent: body.agent, cases: body.cases, saved: { name, version, created_at } };
    });
  }
}
