import { Injectable } from '@nestjs/common';
import type { Model, Setup } from '#contracts';
import { textOf } from '#json';
import { InsertBudget, systemScope } from '#placeholders';
import { visibleInPrompt, withMarks } from '#visibility';
import type { Job } from '../generation/job';
import type { GenerationOutcome } from '../machine/generation-report';
import { restrictionsOf, systemContext, valuesOf } from '../machine/variables';
import {
  type HistoryMessage,
  isUnheard,
  type NewMessage,
  unansweredParts,
} from '../messages/history-message';
import { textParts } from '../messages/message';
import type { ModelRequest } from '../providers';
import { fitFoundTools } from '../search/fit-found-tools';
import { definitionsOf, type FoundTool } from '../search/found-tools';
import { Histories } from '../storage/histories';
import { fitRequest } from './context/fit-request';
import { describedTool, systemPrompt } from './instructions';
import { fromFirstExchange, modelMessages } from './model-history';
import { offersOf } from './offers';
import { withOutputSchema } from './output-schema';
import { withSteadyTime } from './prompt-time';
import { withSentFiles } from './sent-files';
import { applyChoice } from './tool-choice';

export type Prompt = Omit<ModelRequest, 'signal' | 'onText'>;

export type WorkflowOutcome = Extract<GenerationOutcome, { type: 'workflow' }>;

/** Gathers what a generation sends to its model. */
@Injectable()
export class PromptBuilder {
  constructor(private readonly histories: Histories) {}

  /** Throws `too_large` where placeholders insert too much, and `ContextOverflow` where the model has no room. */
  async build(job: Job, setup: Setup, model: Model, found: FoundTool[]): Promise<Prompt> {
    const { conversation, generation, payloads } = job;
    const { agent } = setup;
    const context = systemContext(conversation, agent?.time_zone);
    const heard = (await this.historyOf(job)).filter((message) => !isUnheard(message));
    const { promptTime, messages } = withSteadyTime(
      setup,
      heard,
      {
        now: new Date(),
        isUndated: job.isCompletion,
        isFixed: context.now !== undefined,
        describe: (time) => textOf(systemScope(context, time).time ?? ''),
      },
      definitionsOf(found),
    );
    const variables = await payloads.read(conversation.variables);
    // A turn that had to wait runs on definitions that have not marked the conversation's variables yet.
    const restrictions = withMarks(restrictionsOf(variables), setup.marks);
    const scope = {
      vars: visibleInPrompt(valuesOf(variables, agent?.variables), restrictions, {
        isNested: Boolean(conversation.parent),
      }),
      system: systemScope(context, promptTime),
    };
    const budget = new InsertBudget();
    const schema = job.outputSchema ? await payloads.read(job.outputSchema) : agent?.output_schema;
    const outputSchema = generation.speech ? undefined : schema;
    const system = withOutputSchema(
      systemPrompt(setup, model, conversation.state, scope, budget),
      outputSchema,
    );
    const offers = offersOf(
      setup,
      conversation.state,
      job.clientTools && (await payloads.read(job.clientTools)),
      found,
    );
    // A client's own tools are its text, and no template.
    const described = [...offers.values()].map((offer) =>
      describedTool(offer, offer.kind === 'client' ? {} : scope, budget),
    );
    const history = withSentFiles(messages, model);
    const tools = fitFoundTools(
      { model, system, tools: described, outputSchema, history },
      found,
      conversation.contextLimits,
    );
    const parts = {
      system,
      tools,
      outputSchema,
      offers,
      history,
      closing: await closingMessages(job),
    };
    const fitted = fitRequest(parts, model, conversation.contextLimits);
    const choice = job.toolChoice && (await payloads.read(job.toolChoice));
    return {
      model,
      system,
      messages: modelMessages(fitted.messages),
      ...applyChoice(fitted.hidesEffects ? 'none' : choice, tools),
      outputSchema,
      stop: job.stop && (await payloads.read(job.stop)),
      position: conversation.generated,
    };
  }

  /** For an agent that has no model. */
  async handToWorkflow(job: Job, setup: Setup): Promise<WorkflowOutcome> {
    if (!setup.workflow) throw new Error('The setup has neither a model nor a workflow.');
    const message = unansweredParts(await this.historyOf(job));
    return { type: 'workflow', setup, workflow: setup.workflow, message };
  }

  private async historyOf({ conversation }: Job): Promise<HistoryMessage[]> {
    const messages = (await this.histories.recent(conversation)).map(({ message }) => message);
    return messages.length < conversation.messageCount ? fromFirstExchange(messages) : messages;
  }
}

async function closingMessages({ generation: { speech }, correction, payloads }: Job): Promise<NewMessage[]> {
  const note = speech?.instruction ?? correction;
  return note ? [{ role: 'user', parts: textParts(await payloads.read(note)) }] : [];
}
