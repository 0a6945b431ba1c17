import {
  type Call,
  type CallRecord,
  type CallStatus,
  LIMITS,
  type Synthesis,
  TOOL_DEFAULTS,
} from '#contracts';
import { type Json, type Steps, stringifyJson, textOf } from '#json';
import { type CallScope, type ModelView, modelViewOf, userViewOf } from '#visibility';
import { cutText, renderTemplate } from './template';

/** All the texts of one batch, as JSON. The other half of a bus message is left to the calls that they belong to. */
const MAX_BATCH_TEXT_BYTES = LIMITS.busMessageBytes / 2;
const MAX_MESSAGE_CHARS = 8000;

const HEADLINES: Partial<Record<CallStatus, string>> = {
  failed: 'The call failed.',
  unknown:
    'The outcome of this call is unknown: it was sent and may have taken effect. ' +
    'Do not repeat it. Tell the user that it could not be confirmed.',
  rejected: 'The call was not approved, so it was not made. Do not repeat it unless the user asks.',
  cancelled: 'The call was cancelled before it could succeed.',
  dry_run: 'This was a dry run: the arguments are valid, and nothing was called.',
};

/** For these error codes, the status alone would mislead. */
const HEADLINES_BY_CODE = new Map([
  ['invalid_arguments', 'The call was not made.'],
  ['missing_variable', 'The call was not made, and other arguments will not help.'],
  ['invalid_output', 'The call was made, but its result is not as expected. Do not repeat it.'],
]);

/** What the user and the model are told of a call that has ended. The same record always gives the same. */
export function* synthesize(record: CallRecord): Steps<{ call: Call; synthesis: Synthesis }> {
  const { call, result, outputs } = record;
  const maxChars = outputs?.max_chars ?? TOOL_DEFAULTS.max_chars;
  const userView = yield* userViewOf(record);
  const view = yield* modelViewOf(record, userView);
  const synthesis = {
    model_content: yield* toolMessage(call, view, maxChars),
    variables: userView.captured,
    hidden_variables: view.hiddenVariables.length > 0 ? view.hiddenVariables : undefined,
    visible_output: yield* view.outputForWorkflow(),
  };
  const text = yield* userText(record, userView.scope);
  if (text === undefined) return { call, synthesis };
  const history_text =
    result?.type === 'template'
      ? cutText(yield* renderTemplate(result.template, userView.scope, maxChars, view), maxChars)
      : synthesis.model_content;
  return { call: { ...call, text }, synthesis: { ...synthesis, history_text } };
}

/** The user's text of each call. Templates can make texts far larger than their records, so later ones may get none. */
export function* userTexts(records: CallRecord[]): Steps<(string | null)[]> {
  const texts: (string | null)[] = records.map(() => null);
  let bytes = 0;
  for (const [index, record] of records.entries()) {
    const text = (yield* userText(record, (yield* userViewOf(record)).scope)) ?? null;
    bytes += Buffer.byteLength(stringifyJson(text));
    if (index > 0 && bytes > MAX_BATCH_TEXT_BYTES) break;
    texts[index] = text;
    yield;
  }
  return texts;
}

/** The direct or template result, with nothing hidden. Only a success has one. */
function* userText({ call, result }: CallRecord, scope: CallScope): Steps<string | undefined> {
  if (call.status !== 'succeeded') return undefined;
  if (result?.type === 'template')
    return yield* renderTemplate(result.template, scope, LIMITS.toolReplyBytes);
  return result?.type === 'direct' ? textOf(call.output) : undefined;
}

/** A success as it is, with no wrapper, and anything else as a report in words. */
function* toolMessage({ status, error, output }: Call, view: ModelView, maxChars: number): Steps<string> {
  const shown = (value: Json): string => cutText(textOf(value), maxChars);
  if (status === 'succeeded') return shown(yield* view.output());

  const lines = [HEADLINES_BY_CODE.get(error?.code ?? '') ?? HEADLINES[status]];
  if (error)
    lines.push(`Error (${error.code}): ${cutText(yield* view.message(error.message), MAX_MESSAGE_CHARS)}`);
  if (status === 'dry_run') lines.push(`Arguments: ${shown(yield* view.valueAt('input'))}`);
  else if (output !== null && output !== '') lines.push(`Response: ${shown(yield* view.output())}`);
  return lines.join('\n');
}
