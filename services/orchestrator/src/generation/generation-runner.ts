import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Model, type Setup, ToolbusError } from '#contracts';
import { MissingVariable } from '#placeholders';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log, withTraceparent } from '#telemetry';
import { ModelSecrets } from '../definitions/model-secrets';
import { Setups, setupRequestOf } from '../definitions/setups';
import type { Lookup } from '../machine/found-tools';
import type { GenerationReport } from '../machine/generation-report';
import type { HandoffTargets } from '../machine/open-step';
import { callsIn } from '../messages/message';
import { ContextOverflow } from '../prompts/context/fit-request';
import { learnWindow } from '../prompts/context/window';
import { offersOf } from '../prompts/offers';
import { type Prompt, PromptBuilder, type WorkflowOutcome } from '../prompts/prompt-builder';
import type { ModelFailure, ModelReply } from '../providers';
import { ToolFinder } from '../search/tool-finder';
import { DeltaStream } from './delta-stream';
import type { Job } from './job';
import { type Lease, Leases } from './leases';
import { ModelBudget } from './model-budget';
import { ModelCalls } from './model-calls';
import { candidatesOf, silenceLimitOf } from './model-choice';
import { ModelCircuits } from './model-circuits';
import { ModelMetrics } from './model-metrics';
import { PromptFiles, type ReadFiles } from './prompt-files';
import { PromptMemory } from './prompt-memory';
import { noUsage, reportedTokens, usageOf } from './usage';

export type ReportGeneration = (report: GenerationReport) => Promise<void>;

interface Choice {
  setup: Setup;
  /** Its secrets are still placeholders. */
  model: Model;
}

type Prepared = Choice & { prompt: Prompt; lookup: Lookup };

/** Runs a generation in the process that committed it: builds the prompt, asks the model, and reports the outcome. */
@Injectable()
export class GenerationRunner {
  constructor(
    private readonly prompts: PromptBuilder,
    private readonly memory: PromptMemory,
    private readonly files: PromptFiles,
    private readonly setups: Setups,
    private readonly finder: ToolFinder,
    private readonly secrets: ModelSecrets,
    private readonly budget: ModelBudget,
    private readonly circuits: ModelCircuits,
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
    const { id, retry } = job.generation;
    const delayMs = retry ? retry.notBefore - Date.now() : 0;
    const { signal } = lease;
    let choice: Choice | undefined;
    let prepared: Prepared | WorkflowOutcome;
    let freeMemory: (() => void) | undefined;
    let files: ReadFiles | undefined;
    try {
      if (delayMs > 0) await this.modelCalls.backOff(delayMs, signal);
      prepared = await retryDuringOutage(signal, async () => {
        freeMemory ??= await this.memory.reserve(job, signal);
        const { conversation, payloads } = job;
        const setup = choice?.setup ?? (await this.setups.forTurn(conversation, payloads, job.setup));
        choice ??= this.choose(job, setup);
        return choice ? this.prepare(job, choice) : this.prompts.handToWorkflow(job, setup);
      });
      if ('prompt' in prepared) {
        files = await this.files.read(job, prepared.prompt.messages, signal);
        prepared.prompt.files = files?.contents;
      }
      signal.throwIfAborted();
    } catch (error) {
      freeMemory?.();
      files?.free();
      const failure = { ...this.failureOf(error, signal), started: false };
      const asked = choice && { setup: choice.setup, model: choice.model.name };
      return { id, outcome: { type: 'failure', failure, partialText: '', asked }, usage: noUsage(job) };
    }
    try {
      return 'workflow' in prepared ? { id, outcome: prepared } : await this.askModel(job, prepared, lease);
    } finally {
      freeMemory?.();
      files?.free();
    }
  }

  /** Gives nothing for an agent that is a workflow. */
  private choose(job: Job, setup: Setup): Choice | undefined {
    const { context } = job.conversation;
    const candidates = candidatesOf(job, setup);
    const model = this.circuits.choose(context, candidates);
    if (!model) return undefined;
    if (!context.test) this.metrics.countChoice(model, candidates.slice(0, candidates.indexOf(model)), setup);
    return { setup, model };
  }

  private async prepare(job: Job, choice: Choice): Promise<Prepared> {
    const { setup, model } = choice;
    const lookup = await this.finder.lookUp(job, setup);
    const prompt = await this.prompts.build(job, setup, model, lookup.found);
    const revealed = await this.secrets.reveal(job.conversation.context.tenant_id, setup, model);
    await this.budget.reserve(job, prompt);
    return { ...choice, lookup, prompt: { ...prompt, ...revealed } };
  }

  private async askModel(
    job: Job,
    { setup, model, prompt, lookup }: Prepared,
    lease: Lease,
  ): Promise<GenerationReport> {
    const { conversation, generation } = job;
    const { signal } = lease;
    const { outputSchema } = prompt;
    // An answer to a schema may yet be refused, and a client cannot take back what it has parsed.
    const deltas = new DeltaStream(this.bus, job, lease, Boolean(generation.speech ?? outputSchema));
    const measurement = conversation.context.test
      ? this.metrics.measureUsage(model)
      : this.metrics.measure(model, generation);
    const onText = (text: string): void => {
      measurement.noteText(text);
      deltas.add(text);
    };
    const silenceMs = silenceLimitOf(job, setup);
    const askedAt = Date.now();
    const outcome = await this.modelCalls.make({ signal, onText, ...prompt }, conversation.id, silenceMs);
    this.circuits.record(conversation.context, model, outcome);
    const { contextLimit, canShorten } = learnWindow(prompt, outcome, conversation.contextLimits);
    const report = {
      id: generation.id,
      usage: usageOf(job, prompt, outcome, deltas.text),
      request: {
        agent: conversation.agent ?? undefined,
        model: model.name,
        errorCode: 'failure' in outcome ? outcome.failure.code : undefined,
        latencyMs: Date.now() - askedAt,
      },
      tokens: reportedTokens(outcome),
      contextLimit,
      lookup,
      unsentText: deltas.unsent,
    };
    measurement.end(outcome, report.usage);
    if ('failure' in outcome) {
      const asked = { setup, model: model.name };
      return {
        ...report,
        outcome: { type: 'failure', ...outcome, partialText: deltas.streamed, asked, canShorten },
      };
    }
    const handoffTargets = await this.findHandoffTargets(job, setup, outcome.reply, signal);
    const searchResults = await this.finder.search(job, { setup, model }, outcome.reply, signal);
    return {
      outcome: {
        type: 'reply',
        reply: outcome.reply,
        setup,
        model,
        handoffTargets,
        searchResults,
        outputSchema,
      },
      ...report,
    };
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
        this.setups.current(await setupRequestOf({ ...conversation, agent, pin: undefined }, payloads));
      await retryDuringOutage(signal, find).then(
        (target) => targets.set(agent, target),
        (error: unknown) => this.log.info({ err: error, agent }, 'Could not hand off'),
      );
    }
    return targets;
  }

  private failureOf(error: unknown, signal: AbortSignal): Omit<ModelFailure, 'started'> {
    if (signal.aborted) return { code: 'aborted', message: 'The generation was stopped.', retryable: true };
    if (error instanceof ToolbusError) return { code: error.code, message: error.message, retryable: false };
    if (error instanceof ContextOverflow)
      return { code: 'context_overflow', message: error.message, retryable: false };
    if (error instanceof MissingVariable) {
      const message = `The model's api_key or headers need {${error.path}}, which is not set. Save it with PUT /v1/secrets/{name}.`;
      return { code: 'missing_variable', message, retryable: false, isUnusable: true };
    }
    this.log.error({ err: error }, 'Could not prepare a generation');
    const message = 'Toolbus could not prepare the request to the model. Its log has the cause.';
    return { code: 'internal', message, retryable: false };
  }
}
