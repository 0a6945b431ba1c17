import { DEFAULT_MAX_STEPS, type StopReason } from '#contracts';
import type { Change } from './change';
import { completed, endConversation, finishTurn } from './finish-turn';
import { NOTES } from './model-notes';
import { say } from './output';
import type { ActiveTurn, ConversationState, ResultAction, StepCall, StepResult } from './state';
import { type ResultContent, takeContent } from './step-result';

type AnsweredCall = StepCall & { result: StepResult };

/** Each call has its result. One that ends the conversation also waits for its speech, as no answer follows it. */
export function isStepComplete({ generations }: ConversationState, step: StepCall[]): step is AnsweredCall[] {
  const isSpeaking = (callId: string): boolean => generations.some(({ speech }) => speech?.callId === callId);
  return step.every(
    ({ callId, result }) => result && !(result.action.type === 'ending' && isSpeaking(callId)),
  );
}

/** Adds the step's results to the history, in the order of the calls, and acts on them. */
export async function closeStep(change: Change, turn: ActiveTurn, step: AnsweredCall[]): Promise<void> {
  const { payloads } = change;
  if (turn.givesData) for (const { result } of step) result.action = leftToModel(result.action);
  const actions = step.map(({ result }) => result.action);
  const goesOn = modelGoesOn(stopReasonOf(turn, actions));
  const contents = await Promise.all(step.map(({ result }) => takeContent(payloads, result)));
  for (const [index, call] of step.entries()) {
    const { action } = call.result;
    const { text, files } = contents[index] as ResultContent;
    const isSaid = goesOn && !turn.opening && action.type === 'direct';
    const note = isSaid ? `\n\n${NOTES.alreadySaid(await payloads.read(action.visibleText))}` : '';
    appendResult(change, turn, call, { text: text + note, files });
    // A completion's client sees no calls, so it would otherwise get an empty answer.
    if (turn.type === 'completion' && action.type === 'dry_run') say(change, turn, { full: text }, false);
  }
  turn.step = undefined;
  await actOnResults(change, turn, actions);
}

/** Only the model can give an answer that fits a schema. */
function leftToModel(action: ResultAction): ResultAction {
  return action.type === 'direct' || action.type === 'silent' ? { type: 'model' } : action;
}

export function appendResult(
  change: Change,
  turn: ActiveTurn,
  { callId, toolName, result }: StepCall,
  { text, files }: ResultContent,
): void {
  if (toolName !== undefined) {
    // No model asked for an `on_start` call, so no message has a call for this to answer.
    const part = { type: 'result', callId, text: NOTES.result(toolName, text), files } as const;
    return change.append({ role: 'late_result', parts: [part], turnId: turn.id });
  }
  const part = { type: 'result', callId, text, files, isError: result?.isError } as const;
  change.append({ role: 'tool', parts: [part], clientCallId: result?.clientCallId, turnId: turn.id });
}

/** Says the direct texts, then ends the turn unless the model is needed. */
export async function actOnResults(change: Change, turn: ActiveTurn, actions: ResultAction[]): Promise<void> {
  const { payloads } = change;
  const reason = stopReasonOf(turn, actions);
  for (const action of actions) {
    if (action.type !== 'direct') continue;
    const visible = await payloads.take(action.visibleText);
    // A full output takes no more, so the text need not be read.
    const full = turn.output.isFull ? visible : await payloads.take(action.text);
    say(change, turn, { full, visible }, !modelGoesOn(reason) || Boolean(turn.opening));
  }
  const ending = actions.find((action) => action.type === 'ending' && action.ending.reason === reason);
  if (ending?.type === 'ending') await endConversation(change, turn, ending.ending);
  else if (reason) await finishTurn(change, turn, completed(reason));
}

/** After `tool_calls` it does so in the client's next request. */
function modelGoesOn(reason: StopReason | undefined): boolean {
  return reason === undefined || reason === 'tool_calls';
}

export function maxStepsOf(turn: ActiveTurn): number {
  return turn.maxSteps ?? DEFAULT_MAX_STEPS;
}

function stopReasonOf(turn: ActiveTurn, actions: ResultAction[]): StopReason | undefined {
  const has = (type: ResultAction['type']): boolean => actions.some((action) => action.type === type);
  const endings = actions.flatMap((action) => (action.type === 'ending' ? [action.ending.reason] : []));
  // Hanging up as well would drop a caller who was promised a person.
  if (endings.length > 0) return endings.includes('transfer_call') ? 'transfer_call' : 'end_call';
  if (turn.opening) return undefined;
  if (has('client')) return 'tool_calls';
  if (has('dry_run')) return 'dry_run';
  if (has('model')) return turn.steps >= maxStepsOf(turn) ? 'max_steps' : undefined;
  return has('direct') ? 'direct' : 'silent';
}
