import {
  type Call,
  type CallRecord,
  type CallStatus,
  filesIn,
  type FileSummary,
  hasText,
  LIMITS,
  type Synthesis,
  TOOL_DEFAULTS,
} from '#contracts';
import { type Json, type Steps, stringifyJson, textOf } from '#json';
import {
  type CallScope,
  credentialRedactor,
  type ModelView,
  modelViewOf,
  type UserView,
  userViewOf,
} from '#visibility';
import { cutText, renderTemplate } from './template';

/** All the texts of one batch, as JSON. The other half of a bus message is left to the calls that they belong to. */
const MAX_BATCH_TEXT_BYTES = LIMITS.busMessageBytes / 2;
const MAX_MESSAGE_CHARS = 8000;
const MAX_FILE_LABEL_CHARS = 1024;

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
  ['missing_user', 'The call was not made, and other arguments will not help.'],
  ['missing_connector', 'The call was not made, and other arguments will not help.'],
  ['connection_expired', 'The call was not made. Do not repeat it unless the user asks.'],
  ['invalid_output', 'The call was made, but its result is not as expected. Do not repeat it.'],
  ['reply_discarded', 'The call was not made.'],
  ['once_mismatch', 'The call was not made. Do not try it with other arguments.'],
  ['repeated_call', 'The call was not made again. Answer without it.'],
]);

const DONE_BEFORE = 'This was done before, and has not been done again.';
const MADE_BEFORE = 'This same call was made before, and has not been made again. This is how it ended:';
const NO_OUTPUT = 'Its result is not available.';

/** What the user and the model are told of a call that has ended. The same record always gives the same. */
export function* synthesize(record: CallRecord): Steps<{ call: Call; synthesis: Synthesis }> {
  const userView = yield* userViewOf(record);
  return yield* synthesizeFrom(record, userView, yield* modelViewOf(record, userView));
}

export function* synthesizeFrom(
  record: CallRecord,
  userView: UserView,
  view: ModelView,
): Steps<{ call: Call; synthesis: Synthesis }> {
  const { call, result, outputs } = record;
  const maxChars = outputs?.max_chars ?? TOOL_DEFAULTS.max_chars;
  const message = record.lacks_output ? NO_OUTPUT : yield* toolMessage(call, view, maxChars);
  const synthesis = {
    model_content: withRepeatNote(call, message),
    files: record.lacks_output ? undefined : shownFiles(yield* view.output()),
    variables: userView.captured,
    hidden_variables: view.hiddenVariables.length > 0 ? view.hiddenVariables : undefined,
    hidden_parts: view.hiddenParts.length > 0 ? view.hiddenParts : undefined,
    visible_output: yield* view.outputForWorkflow(),
  };
  const text = yield* userText(record, userView.scope);
  if (text === undefined) return { call, synthesis };
  const history_text =
    result?.type === 'template'
      ? cutText(yield* renderTemplate(result.template, userView.scope, maxChars, view), maxChars)
      : message;
  return { call: { ...call, text }, synthesis: { ...synthesis, history_text } };
}

/** An endpoint can write this shape itself, so the list is bounded here as stored files are. */
function shownFiles(visibleOutput: Json): FileSummary[] | undefined {
  const files = filesIn(visibleOutput)
    .filter(({ media_type, name = '' }) => media_type.length + name.length <= MAX_FILE_LABEL_CHARS)
    .slice(0, LIMITS.filesPerCall);
  return files.length > 0 ? files : undefined;
}

/** Tells a model that a repeat had no effect of its own. */
export function withRepeatNote({ repeat_of, status, error }: Call, message: string): string {
  if (!repeat_of || error?.code === 'repeated_call') return message;
  return `${status === 'succeeded' ? DONE_BEFORE : MADE_BEFORE}\n${message}`;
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

/** The direct or template result, with nothing hidden but credentials. Only a success has one. */
function* userText(record: CallRecord, scope: CallScope): Steps<string | undefined> {
  if (!hasText(record)) return undefined;
  const { call, result } = record;
  const text =
    result?.type === 'template'
      ? yield* renderTemplate(result.template, scope, LIMITS.toolReplyBytes)
      : textOf(call.output);
  return record.scope.credentials ? credentialRedactor(scope.vars, record.scope).text(text) : text;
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
