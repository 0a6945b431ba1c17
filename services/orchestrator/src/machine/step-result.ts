import { type Call, type EffectiveTool, LIMITS, type Synthesis } from '#contracts';
import { isJsonObject, textOf } from '#json';
import { NOTES } from './model-notes';
import { type ResultPart, startOf } from '../messages/message';
import { bytesOf, type Payloads } from './payloads';
import type { Conversation, ConversationState, Ending, ResultAction, StepResult } from './state';

/** Results that wait join the history in one commit, and must leave room there for what they answer. */
const WAITING_RESULTS_BYTES = LIMITS.historyBytes / 2;
const SHORT_RESULT_CHARS = 2000;

/** A result that Toolbus gives itself, after which the model is asked again. */
export function noteToModel({ payloads }: Conversation, text: string, isError?: boolean): StepResult {
  return { text: payloads.store('text', text), isError, action: { type: 'model' } };
}

/** What a result brings to the history. */
export type ResultContent = Pick<ResultPart, 'text' | 'files'>;

export async function takeContent(payloads: Payloads, { text, files }: StepResult): Promise<ResultContent> {
  return { text: await payloads.take(text), files: files && (await payloads.take(files)) };
}

export function endingReasonOf({ target }: EffectiveTool): Ending['reason'] | undefined {
  if (target?.type !== 'builtin') return undefined;
  return target.name === 'end_call' || target.name === 'transfer_call' ? target.name : undefined;
}

/** Set where the call has ended the conversation. */
export function endingOf(call: Call, tool: EffectiveTool | undefined): Ending | undefined {
  const reason = call.status === 'succeeded' && tool && endingReasonOf(tool);
  if (!reason) return undefined;
  const number = reason === 'transfer_call' && isJsonObject(call.output) ? call.output.number : undefined;
  return { reason, transfer: number ? { number: textOf(number) } : undefined };
}

/** What a call that has ended means for its turn. `note` follows its text. */
export function stepResultOf(
  { state, payloads }: Conversation,
  { call, synthesis, tool }: { call: Call; synthesis: Synthesis; tool: EffectiveTool | undefined },
  note: string,
): StepResult {
  const room = WAITING_RESULTS_BYTES - waitingResultBytes(state);
  const fitting = (text: string): string =>
    text.length <= SHORT_RESULT_CHARS || Buffer.byteLength(text) <= room
      ? text
      : `${startOf(text, SHORT_RESULT_CHARS)}\n\n${NOTES.noRoomForResult}`;
  const text = payloads.store('text', fitting(synthesis.model_content) + note);
  const files = synthesis.files && payloads.store('files', synthesis.files);
  const resultWith = (action: ResultAction): StepResult => ({ text, files, action });

  if (call.status === 'dry_run') return resultWith({ type: 'dry_run' });
  if (call.status !== 'succeeded') return { text, files, isError: true, action: { type: 'model' } };
  const ending = endingOf(call, tool);
  if (ending) return resultWith({ type: 'ending', ending });
  if (tool?.speech?.after === false) return resultWith({ type: 'silent' });
  if (call.text === undefined) return resultWith({ type: 'model' });
  const visibleText = payloads.store('text', fitting(synthesis.history_text ?? ''));
  return resultWith({ type: 'direct', text: payloads.store('text', call.text), visibleText });
}

function waitingResultBytes({ turn, inbox }: ConversationState): number {
  const inStep = (turn?.step ?? []).map(({ result }) => {
    const visibleText = result?.action.type === 'direct' ? result.action.visibleText : undefined;
    return Math.max(bytesOf(result?.text), bytesOf(visibleText));
  });
  const late = inbox.filter(({ lateResult }) => lateResult).map(({ message }) => bytesOf(message));
  return [...inStep, ...late].reduce((sum, bytes) => sum + bytes, 0);
}
