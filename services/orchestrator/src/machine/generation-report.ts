import {
  DEFAULT_MAX_STEPS,
  type Setup,
  type TurnUsage,
  type UsageEntry,
  type WorkflowSetup,
} from '#contracts';
import type { ContentPart } from '../messages/history-message';
import { startOf, textOfParts, textParts } from '../messages/message';
import type { TokenCounts } from '../providers';
import type { Change, ModelRequest } from './change';
import { applyDraft } from './drafting';
import { applyFailure, type FailureOutcome } from './failed-attempt';
import { failed, finishTurn } from './finish-turn';
import { applyLookup, type Lookup } from './found-tools';
import { pinSetup } from './generations';
import { applyReply, type ReplyOutcome } from './model-reply';
import { modelsOf, withSkipped } from './outage';
import { addToOutput, voidDeltas } from './output';
import type { ActiveTurn, ContextLimit, Generation } from './state';
import { addUsage, NO_USAGE } from './turn-view';
import { beginAgentRun } from './workflow/agent-run';

/** Bounds the damage of a turn that kills each process which takes it on. */
const MAX_LOST_ATTEMPTS = 10;

export type GenerationOutcome =
  | ReplyOutcome
  | FailureOutcome
  /** The agent turned out to be a workflow, so no model was asked. */
  | { type: 'workflow'; setup: Setup; workflow: WorkflowSetup; message: ContentPart[] }
  /** Its process stopped answering. */
  | { type: 'lost' };

export interface GenerationReport {
  id: string;
  outcome: GenerationOutcome;
  usage?: UsageEntry;
  /** Absent where no model was asked. */
  request?: Omit<ModelRequest, 'turnId' | 'costMicros'>;
  /** As the provider reported them. */
  tokens?: TokenCounts;
  contextLimit?: ContextLimit;
  lookup?: Lookup;
  /** Deltas that were held back while the lease was in doubt. */
  unsentText?: string;
}

/** Applies how a generation ended. Only the first report counts, which fences off a process that has lost its lease. */
export async function applyGenerationReport(change: Change, report: GenerationReport): Promise<void> {
  const generation = closeGeneration(change, report);
  const { turn } = change.state;
  if (!generation || turn?.id !== generation.turnId) return;
  const { outcome } = report;
  if (report.contextLimit) keepContextLimit(change, report.contextLimit);
  if (generation.speech) {
    const text = outcome.type === 'reply' ? textOfParts(outcome.reply.parts).trim() : '';
    if (text && !generation.stopped) change.emit('speech', turn.id, { text });
    return;
  }

  turn.generationId = undefined;
  if (report.lookup) await applyLookup(change, turn, report.lookup);
  if (report.unsentText) change.emitLive('text.delta', turn.id, { text: report.unsentText });
  if (outcome.type === 'lost') await startAgain(change, turn);
  else if (outcome.type === 'failure') await takeFailure(change, turn, outcome);
  else if (outcome.type === 'reply') await takeReply(change, turn, outcome);
  else if (!turn.stopping)
    await beginAgentRun(change, turn, outcome.setup, outcome.workflow, outcome.message);
}

/** Ends the generation's lease and counts its usage. Gives nothing where that has been done already. */
export function closeGeneration(
  change: Change,
  { id, usage, request, tokens }: GenerationReport,
): Generation | undefined {
  const { state } = change;
  const generation = state.generations.find((each) => each.id === id);
  if (!generation) return undefined;
  state.generations = state.generations.filter((other) => other !== generation);
  change.endedGenerations.push(id);
  const costMicros = usage?.amounts.model_cost_micros;
  if (request) change.modelRequests.push({ turnId: generation.turnId, costMicros, ...request });
  // A test counts for the tenant, and not for the user whom its case names.
  if (usage) change.usage.push({ ...usage, user: state.context.test ? undefined : state.context.user });
  if (usage && state.context.test) state.testUsage = plus(state.testUsage ?? NO_USAGE, usage.amounts, tokens);
  if (usage && state.turn?.id === generation.turnId)
    state.turn.usage = plus(state.turn.usage, usage.amounts, tokens);
  return generation;
}

function keepContextLimit({ state }: Change, limit: ContextLimit): void {
  state.contextLimits = [...(state.contextLimits ?? []).filter(({ model }) => model !== limit.model), limit];
}

/** From its first attempt on, a turn keeps its definitions. */
function keepSetup(change: Change, turn: ActiveTurn, setup: Setup): void {
  turn.setup = pinSetup(change, setup);
  turn.maxSteps ??= setup.agent?.max_steps ?? DEFAULT_MAX_STEPS;
  turn.givesData = Boolean(turn.outputSchema ?? setup.agent?.output_schema) || undefined;
}

async function takeFailure(change: Change, turn: ActiveTurn, outcome: FailureOutcome): Promise<void> {
  if (turn.stopping) return keepSaidText(change, turn, outcome.partialText);
  if (outcome.partialText) await voidDeltas(change, turn);
  if (outcome.asked) keepSetup(change, turn, outcome.asked.setup);
  await applyFailure(change, turn, outcome);
}

async function takeReply(change: Change, turn: ActiveTurn, outcome: ReplyOutcome): Promise<void> {
  const { reply, setup, model, outputSchema } = outcome;
  const names = modelsOf(setup, change.state.context).map(({ name }) => name);
  turn.model = model.name;
  turn.skippedModels = withSkipped(
    turn.skippedModels,
    names.slice(0, names.indexOf(model.name)),
    turn.outage,
  );
  turn.outage = undefined;
  if (turn.stopping) return keepSaidText(change, turn, outputSchema ? '' : textOfParts(reply.parts));
  keepSetup(change, turn, setup);
  if (change.state.kind === 'draft') await applyDraft(change, turn, textOfParts(reply.parts));
  else await applyReply(change, turn, outcome);
}

/** The calls of a reply that was interrupted are not made. */
function keepSaidText(change: Change, turn: ActiveTurn, text: string): void {
  const outputOffset = addToOutput(change, turn, text).offset;
  const heard = startOf(text, (turn.heardLength ?? Infinity) - outputOffset);
  if (heard) change.append({ role: 'assistant', parts: textParts(heard), turnId: turn.id, outputOffset });
}

async function startAgain(change: Change, turn: ActiveTurn): Promise<void> {
  await voidDeltas(change, turn);
  if (++turn.lostAttempts < MAX_LOST_ATTEMPTS || turn.stopping) return;
  const message = `The process that ran the model stopped ${MAX_LOST_ATTEMPTS} times during this turn.`;
  await finishTurn(change, turn, failed({ code: 'generation_lost', message }));
}

function plus(usage: TurnUsage, amounts: UsageEntry['amounts'], tokens: TokenCounts | undefined): TurnUsage {
  const { cache_read_tokens, cache_write_tokens } = tokens ?? {};
  return addUsage(usage, { cache_read_tokens, cache_write_tokens, ...amounts });
}
