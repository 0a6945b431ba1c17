import { Controller } from '@nestjs/common';
import { EventPattern, MessagePattern, Payload } from '@nestjs/microservices';
import { AnswerTestCall, CancelSuiteRun, CreateSuiteRun, FindLastSuiteRun, GetSuiteRun } from '#contracts';
import { isOutage, ListSuiteRuns, notFound, type PayloadOf, type ReplyOf } from '#contracts';
import { type SuiteRun, TrialChanged } from '#contracts';
import { idempotent } from '../api/idempotent';
import { RunChanges } from './runs/run-changes';
import { requireDefineForUnpublished, RunPlanner } from './runs/run-planner';
import { RunReader } from './runs/run-reader';
import { CallAnswers } from './trials/call-answers';
import type { TrialKey } from './trials/trial';
import { TrialRunner } from './trials/trial-runner';

type OneRun = Promise<{ body: SuiteRun }>;

@Controller()
export class SuiteRunsController {
  constructor(
    private readonly planner: RunPlanner,
    private readonly changes: RunChanges,
    private readonly reader: RunReader,
    private readonly runner: TrialRunner,
    private readonly answers: CallAnswers,
  ) {}

  @MessagePattern(CreateSuiteRun.subject)
  async create(@Payload() request: PayloadOf<typeof CreateSuiteRun>): OneRun {
    const { request_id: id, fingerprint, caller } = request;
    requireDefineForUnpublished(request);
    const body = await idempotent(
      fingerprint,
      async () => {
        const earlier = await this.reader.find(caller.tenant_id, id);
        return earlier && { fingerprint: earlier.fingerprint, answer: earlier.run };
      },
      async () => {
        await this.changes.create(await this.planner.plan(request));
        return this.read(caller.tenant_id, id);
      },
    );
    return { body };
  }

  @MessagePattern(GetSuiteRun.subject)
  async get(@Payload() { caller, params }: PayloadOf<typeof GetSuiteRun>): OneRun {
    return { body: await this.read(caller.tenant_id, params.id) };
  }

  @MessagePattern(ListSuiteRuns.subject)
  async list(
    @Payload() { caller, query }: PayloadOf<typeof ListSuiteRuns>,
  ): Promise<ReplyOf<typeof ListSuiteRuns>> {
    return { body: await this.reader.list(caller.tenant_id, query) };
  }

  @MessagePattern(CancelSuiteRun.subject)
  async cancel(@Payload() { caller, params }: PayloadOf<typeof CancelSuiteRun>): OneRun {
    const underWay = await this.changes.cancel(caller.tenant_id, params.id.toLowerCase());
    await Promise.all(underWay.map((trial) => this.advance(trial)));
    return { body: await this.read(caller.tenant_id, params.id) };
  }

  @MessagePattern(FindLastSuiteRun.subject)
  async findLast(
    @Payload() request: PayloadOf<typeof FindLastSuiteRun>,
  ): Promise<ReplyOf<typeof FindLastSuiteRun>> {
    return { run: await this.reader.findLast(request) };
  }

  @MessagePattern(AnswerTestCall.subject)
  answerCall(@Payload() request: PayloadOf<typeof AnswerTestCall>): Promise<ReplyOf<typeof AnswerTestCall>> {
    return this.answers.answer(request);
  }

  @EventPattern<string>(TrialChanged.subject)
  followTrial(@Payload() { tenant_id, trial_id }: PayloadOf<typeof TrialChanged>): Promise<void> {
    return this.advance({ tenantId: tenant_id, id: trial_id });
  }

  /** The sweep takes up whatever an outage leaves undone. */
  private async advance(trial: TrialKey): Promise<void> {
    await this.runner.advance(trial).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
  }

  private async read(tenantId: string, id: string): Promise<SuiteRun> {
    const found = await this.reader.find(tenantId, id);
    if (!found) throw notFound('suite run', id);
    return found.run;
  }
}
