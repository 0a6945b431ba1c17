import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Failure, ReserveBudget, type Setup, ToolbusError } from '#contracts';
import { MissingVariable } from '#placeholders';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log, withTraceparent } from '#telemetry';
import { ModelKeys } from '../definitions/model-keys';
import { Setups, setupRequestOf } from '../definitions/setups';
import type { GenerationReport } from '../machine/generation-report';
import type { HandoffTargets } from '../machine/open-step';
import { callsIn } from '../messages/message';
import { offersOf } from '../prompts/offers';
import { type Prompt, PromptBuilder, type WorkflowOutcome } from '../prompts/prompt-builder';
import type { ModelReply } from '../providers';
import { DeltaStream } from './delta-stream';
import type { Job } from './job';
import { type Lease, Leases } from './leases';
import { ModelCalls } from './model-calls';
import { ModelMetrics } from './model-metrics';
import { PromptMemory } from './prompt-memory';
import { needsReservation, noUsage, reservationFor, usageOf } from './usage';

export type ReportGeneration = (report: GenerationReport) => Promise<void>;

/** Runs a generation in the process that committed it: builds the prompt, asks the model, and reports the outcome. */
@Injectable()
export class GenerationRunner {
  constructor(
    private readonly prompts: PromptBuilder,
    private readonly memory: PromptMemory,
    private readonly setups: Setups,
    private readonly keys: ModelKeys,
    private readonly modelCalls: ModelCalls,
    private readonly metrics: ModelMetrics,
    private readonly leases: Leases,
    private readonly lifecycle: Lifecycle,
    private readonly bus: Bus,
    private readonly log: Log,
  ) {}

  /** Its lease was written no earlier than `since`. */
  run(job: Job, since: Date, report: ReportGeneration): Promise<void> {
    const { id, traceparent, stopped } = job.generation;
    const { stopping } = this.lifecycle;
    const work = async (lease: Lease): Promise<void> => {
      if (stopped || stopping.aborted) lease.stop();
      const result = await this.generate(job, lease);
      // Shutdown has cut it off. Its lease will expire, and another replica will ask again.
      if (stopping.aborted && result.outcome.type !== 'reply') return;
      await retryDuringOutage(stopping, () => report(result));
    };
    return withTraceparent(traceparent, () => this.leases.hold(id, since, work));
  }

  private async generate(job: Job, lease: Lease): Promise<GenerationReport> {
    const { id, delayMs } = job.generation;
    const { signal } = lease;
    let prompt: Prompt | WorkflowOutcome;
    let freeMemory: (() => void) | undefined;
    try {
      if (delayMs) await this.modelCalls.backOff(delayMs, signal);
      prompt = await retryDuringOutage(signal, async () => {
        freeMemory ??= await this.memory.reserve(job, signal);
        return this.prepare(job);
      });
      signal.throwIfAborted();
    } catch (error) {
      freeMemory?.();
      const failure = { ...this.failureOf(error, signal), retryable: signal.aborted, started: false };
      return { id, outcome: { type: 'failure', failure, partialText: '' }, usage: noUsage(job) };
    }
    try {
      return 'workflow' in prompt ? { id, outcome: prompt } : await this.askModel(job, prompt, lease);
    } finally {
      freeMemory?.();
    }
  }

  private async prepare(job: Job): Promise<Prompt | WorkflowOutcome> {
    const { tenant_id, limits } = job.conversation.context;
    const prompt = await this.prompts.build(job);
    if ('workflow' in prompt) return prompt;
    const model = await this.keys.withKey(tenant_id, prompt.setup, prompt.model);
    if (needsReservation(limits)) await this.bus.request(ReserveBudget, reservationFor(job, prompt));
    return { ...prompt, model };
  }

  private async askModel(job: Job, prompt: Prompt, lease: Lease): Promise<GenerationReport> {
    const { setup, ...request } = prompt;
    const { signal } = lease;
    const deltas = new DeltaStream(this.bus, job, lease);
    const measurement = this.metrics.measure(prompt.model, job.generation);
    const onText = (text: string): void => {
      measurement.noteText(text);
      deltas.add(text);
    };
    const outcome = await this.modelCalls.make({ signal, onText, ...request }, job.conversation.id);
    const report = {
      id: job.generation.id,
      usage: usageOf(job, prompt, outcome, deltas.text),
      unsentText: deltas.unsent,
    };
    measurement.end(outcome, report.usage);
    if ('failure' in outcome)
      return { ...report, outcome: { type: 'failure', ...outcome, partialText: deltas.text } };
    const handoffTargets = await this.findHandoffTargets(job, setup, outcome.reply, signal);
    return { outcome: { type: 'reply', reply: outcome.reply, setup, handoffTargets }, ...report };
  }

  /** An agent that cannot be had is left out, and the model is told so. */
  private async findHandoffTargets(
    { conversation, payloads }: Job,
    setup: Setup,
    reply: ModelReply,
    signal: AbortSignal,
  ): Promise<HandoffTargets> {
    const offers = offersOf(setup, conversation.state);
    const targets = new Map<string, Setup>();
    for (const name of new Set(callsIn(reply.parts).map((call) => call.name))) {
      const offer = offers.get(name);
      if (offer?.kind !== 'handoff') continue;
      const { agent } = offer;
      const find = async (): Promise<Setup> =>
        this.setups.current(await setupRequestOf({ ...conversation, agent }, payloads));
      await retryDuringOutage(signal, find).then(
        (target) => targets.set(agent, target),
        (error: unknown) => this.log.info({ err: error, agent }, 'Could not hand off'),
      );
    }
    return targets;
  }

  private failureOf(error: unknown, signal: AbortSignal): Failure {
    if (signal.aborted) return { code: 'aborted', message: 'The generation was stopped.' };
    if (error instanceof ToolbusError) return { code: error.code, message: error.message };
    if (error instanceof MissingVariable) {
      const message = `The model's api_key needs {${error.path}}, which is not set. Save it with PUT /v1/secrets/{name}.`;
      return { code: 'missing_variable', message };
    }
    this.log.error({ err: error }, 'Could not prepare a generation');
    return {
      code: 'internal',
      message: 'Toolbus could not prepare the request to the model. Its log has the cause.',
    };
  }
}
