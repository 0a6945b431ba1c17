import { Injectable } from '@nestjs/common';
import type { Model, Setup } from '#contracts';
import { InsertBudget, systemScope } from '#placeholders';
import { visibleInPrompt, withMarks } from '#visibility';
import { Setups } from '../definitions/setups';
import type { Job } from '../generation/job';
import type { GenerationOutcome } from '../machine/generation-report';
import { restrictionsOf, systemContext, valuesOf } from '../machine/variables';
import type { HistoryMessage } from '../messages/history-message';
import { callsIn, textOfParts, textParts } from '../messages/message';
import type { ModelRequest } from '../providers';
import { Histories } from '../storage/histories';
import { describedTool, systemPrompt } from './instructions';
import { fromFirstExchange, modelMessages, trimToFit } from './model-history';
import { offersOf } from './offers';
import { inputTokens, maxOutputTokens } from './token-estimate';
import { applyChoice } from './tool-choice';

export interface Prompt extends Pick<
  ModelRequest,
  'system' | 'messages' | 'tools' | 'toolChoice' | 'position'
> {
  setup: Setup;
  model: Model;
}

export type WorkflowOutcome = Extract<GenerationOutcome, { type: 'workflow' }>;

/** Gathers what a generation sends to its model. */
@Injectable()
export class PromptBuilder {
  constructor(
    private readonly setups: Setups,
    private readonly histories: Histories,
  ) {}

  /** Throws `too_large` where placeholders insert too much, or the newest exchange alone is past the limit. */
  async build(job: Job): Promise<Prompt | WorkflowOutcome> {
    const { conversation, payloads } = job;
    const [setup, recent] = await Promise.all([
      this.setups.forTurn(conversation, payloads, job.setup),
      this.histories.recent(conversation),
    ]);
    const messages = recent.map(({ message }) => message);
    const history = messages.length < conversation.messageCount ? fromFirstExchange(messages) : messages;
    if (setup.model) return promptOf(job, setup, setup.model, history);
    if (!setup.workflow) throw new Error('The setup has neither a model nor a workflow.');
    return { type: 'workflow', setup, workflow: setup.workflow, message: unansweredMessage(history) };
  }
}

async function promptOf(job: Job, setup: Setup, model: Model, history: HistoryMessage[]): Promise<Prompt> {
  const { conversation, generation, payloads, clientTools, toolChoice } = job;
  const { agent } = setup;
  const variables = await payloads.read(conversation.variables);
  // A turn that had to wait runs on definitions that have not marked the conversation's variables yet.
  const restrictions = withMarks(restrictionsOf(variables), setup.marks);
  const scope = {
    vars: visibleInPrompt(valuesOf(variables, agent?.variables), restrictions, {
      isNested: Boolean(conversation.parent),
    }),
    system: systemScope(systemContext(conversation, agent?.time_zone), new Date()),
  };
  const budget = new InsertBudget();
  const system = systemPrompt(setup, conversation.state, scope, budget);
  const offers = offersOf(setup, conversation.state, clientTools && (await payloads.read(clientTools)));
  // A client's own tools are its text, and no template.
  const tools = [...offers.values()].map((offer) =>
    describedTool(offer, offer.kind === 'client' ? {} : scope, budget),
  );

  let kept = history;
  if (model.context_tokens !== undefined) {
    const taken = inputTokens({ system, tools, messages: [] }) + (maxOutputTokens(model) ?? 0);
    kept = trimToFit(history, model.context_tokens - taken);
  }
  const messages = modelMessages(kept);
  if (generation.speech)
    messages.push({ role: 'user', parts: textParts(await payloads.read(generation.speech.instruction)) });
  const choice = applyChoice(toolChoice && (await payloads.read(toolChoice)), tools);
  return { setup, model, system, messages, ...choice, position: conversation.generated };
}

/** What a workflow is to answer. After a hand-off, it is the message that the agent before was working on. */
function unansweredMessage(history: HistoryMessage[]): string {
  const last = history.findLast(({ role }) => role === 'user' || role === 'assistant');
  const hasCalls = last?.role === 'assistant' && callsIn(last.parts).length > 0;
  const message = hasCalls ? history.findLast(({ role }) => role === 'user') : last;
  return message?.role === 'user' ? textOfParts(message.parts) : '';
}
