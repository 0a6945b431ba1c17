import type { CallRecord, CallStatus } from '#contracts';
import { type Json, textOf } from '#json';
import type { ModelView } from '#visibility';
import { cutText } from './cut-text';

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

/** The tool message: a success as it is, with no wrapper, and anything else as a report in words. */
export function reportToModel(record: CallRecord, view: ModelView, maxChars: number): string {
  const { status, error, output } = record.call;
  const shown = (value: Json): string => cutText(textOf(view.mask(value)), maxChars);
  if (status === 'succeeded') return shown(view.scope.output);

  const lines = [HEADLINES_BY_CODE.get(error?.code ?? '') ?? HEADLINES[status]];
  if (error)
    lines.push(`Error (${error.code}): ${cutText(view.maskMessage(error.message), MAX_MESSAGE_CHARS)}`);
  if (status === 'dry_run') lines.push(`Arguments: ${shown(view.scope.input)}`);
  else if (output !== null && output !== '') lines.push(`Response: ${shown(view.scope.output)}`);
  return lines.join('\n');
}
