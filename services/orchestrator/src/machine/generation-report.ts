import {
  DEFAULT_MAX_STEPS,
  LIMITS,
  type Setup,
  type TurnUsage,
  type UsageEntry,
  type WorkflowSetup,
} from '#contracts';
import { callsIn, startOf, textOfParts, textParts } from '../messages/message';
import { stateIn } from '../prompts/offers';
import type { ModelFailure, ModelReply } from '../providers';
import type { Change } from './change';
import { applyDraft } from './drafting';
import { completed, failed, finishTurn } from './finish-turn';
import { pinSetup } from './generations';
import { enterState, type HandoffTargets, openStep, repairerFor } from './open-step';
import { addToOutput } from './output';
import { readReplyParts } from './requested-calls';
import { MAX_LOST_ATTEMPTS, retryDelayMs } from './retry-delay';
import type { ActiveTurn, Generation } from './state';
import { markVariables } from './variables';
import { beginAgentRun } from './workflow/agent-run';

export type GenerationOutcome =
  | { type: 'reply'; reply: ModelReply; setup: Setup; handoffTargets: HandoffTargets }
  | { type: 'failure'; failure: ModelFailure; partialText: string }
  /** The agent turned out to be a workflow, so no model was asked. */
  | { type: 'workflow'; setup: Setup; workflow: WorkflowSetup; message: string }
  /** Its process stopped answering. */
  | { type: 'lost' };

export interface GenerationReport {
  id: string;
  outcome: GenerationOutcome;
  usage?: UsageEntry;
  /** Deltas that were held back while the lease was in doubt. */
  unsentText?: string;
}

/** Applies how a generation ended. Only the first report counts, which fences off a process that has lost its lease. */
export async function applyGenerationReport(change: Change, report: GenerationReport): Promise<void> {
  const generation = closeGeneration(change, report);
  const { turn } = change.state;
  if (!generation || turn?.id !== generation.turnId) return;
  const { outcome } = report;
  if (generation.speech) {
    const text = outcome.type === 'reply' ? textOfParts(outcome.reply.parts).trim() : '';
    if (text && !generation.stopped) change.emit('speech', turn.id, { text });
    return;
  }

  turn.generationId = turn.retryDelayMs = undefined;
  if (report.unsentText) change.emitLive('text.delta', turn.id, { text: report.unsentText });
  if (outcome.type === 'lost') await startAgain(change, turn);
  else if (outcome.type === 'workflow') {
    if (!turn.stopping) await beginAgentRun(change, turn, outcome.setup, outcome.workflow, outcome.message);
  } else if (turn.stopping)
    keepSaidText(
      change,
      turn,
      outcome.type === 'reply' ? textOfParts(outcome.reply.parts) : outcome.partialText,
    );
  else if (outcome.type === 'failure') await retryOrFail(change, turn, outcome.failure, outcome.partialText);
  else if (change.state.kind === 'draft') await applyDraft(change, turn, textOfParts(outcome.reply.parts));
  else await applyReply(change, turn, outcome);
}

/** Ends the generation's lease and counts its usage. Gives nothing where that has been done already. */
export function closeGeneration(change: Change, { id, usage }: GenerationReport): Generation | undefined {
  const { state } = change;
  const generation = state.generations.find((each) => each.id === id);
  if (!generation) return undefined;
  state.generations = state.generations.filter((other) => other !== generation);
  change.endedGenerations.push(id);
  if (usage) change.usage.push(usage);
  if (usage && state.turn?.id === generation.turnId) state.turn.usage = plus(state.turn.usage, usage.amounts);
  return generation;
}

async function applyReply(
  change: Change,
  turn: ActiveTurn,
  { reply, setup, handoffTargets }: Extract<GenerationOutcome, { type: 'reply' }>,
): Promise<void> {
  const text = textOfParts(reply.parts);
  const callCount = callsIn(reply.parts).length;
  if (callCount > LIMITS.callsPerStep) {
    const message = `The model asked for ${callCount} calls at once, and the limit is ${LIMITS.callsPerStep}.`;
    if (text) await voidDeltas(change, turn);
    return finishTurn(change, turn, failed({ code: 'too_many_calls', message }));
  }
  const { state } = change;
  const stateName = stateIn(setup, state.state)?.name ?? null;
  if (stateName !== state.state) enterState(change, turn, stateName);

  const repair = setup.model?.repair ? await repairerFor(change, turn, setup) : undefined;
  const { parts, calls } = await readReplyParts(reply, turn, state.id, repair);
  turn.steps++;
  state.generated++;
  turn.failedAttempts = 0;
  turn.setup = pinSetup(change, setup);
  if (turn.mustAnswer) turn.mustAnswer = undefined;
  await markVariables(change, setup.marks);
  turn.maxSteps ??= setup.agent?.max_steps ?? DEFAULT_MAX_STEPS;
  const outputOffset = addToOutput(change, turn, text).offset;
  if (text || calls.length > 0)
    change.append({
      role: 'assistant',
      parts,
      providerData: reply.providerData,
      turnId: turn.id,
      outputOffset,
    });
  if (calls.length > 0) await openStep(change, turn, calls, setup, handoffTargets);
  else await finishTurn(change, turn, completed('answer'));
}

/** The calls of a reply that was interrupted are not made. */
function keepSaidText(change: Change, turn: ActiveTurn, text: string): void {
  const outputOffset = addToOutput(change, turn, text).offset;
  const heard = startOf(text, (turn.heardLength ?? Infinity) - outputOffset);
  if (heard) change.append({ role: 'assistant', parts: textParts(heard), turnId: turn.id, outputOffset });
}

async function retryOrFail(
  change: Change,
  turn: ActiveTurn,
  failure: ModelFailure,
  partialText: string,
): Promise<void> {
  if (partialText) await voidDeltas(change, turn);
  turn.retryDelayMs = retryDelayMs(failure, ++turn.failedAttempts, Math.random());
  if (turn.retryDelayMs === undefined) await finishTurn(change, turn, failed(failure));
}

async function startAgain(change: Change, turn: ActiveTurn): Promise<void> {
  await voidDeltas(change, turn);
  if (++turn.lostAttempts < MAX_LOST_ATTEMPTS || turn.stopping) return;
  const message = `The process that ran the model stopped ${MAX_LOST_ATTEMPTS} times during this turn.`;
  await finishTurn(change, turn, failed({ code: 'generation_lost', message }));
}

async function voidDeltas(change: Change, turn: ActiveTurn): Promise<void> {
  change.emit('text.reset', turn.id, {
    output: (await change.payloads.readAll(turn.output.pieces)).join(''),
  });
}

function plus(usage: TurnUsage, amounts: UsageEntry['amounts']): TurnUsage {
  return {
    model_calls: usage.model_calls + (amounts.model_calls ?? 0),
    input_tokens: usage.input_tokens + (amounts.input_tokens ?? 0),
    output_tokens: usage.output_tokens + (amounts.output_tokens ?? 0),
    model_cost_micros: usage.model_cost_micros + (amounts.model_cost_micros ?? 0),
  };
}
