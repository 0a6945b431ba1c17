import {
  type FollowNested,
  type HiddenValue,
  type NestedReport,
  type NestedWork,
  nestedWorkOf,
  type PayloadOf,
} from '#contracts';
import { isJsonObject, type JsonObject, ownValue, stringifyJson, textOf, withoutKeys } from '#json';
import { hideEchoes, visibleToModel } from '#visibility';
import { hiddenNames } from '../admission/final-arguments';
import type { AttemptResult } from '../calls/attempt-result';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { codePromptOf, codeResultOf } from './code-writing';

const EFFECTS_REMAIN =
  'Calls that the agent had made may have taken effect, and asking it again may repeat them.';

type WantedWork = Pick<PayloadOf<typeof FollowNested>, 'workflow' | 'speaker' | 'input'>;

/** What the orchestrator is to do for a call. */
export function wantedWorkOf(call: StoredCall, hidden: HiddenValue[] | undefined): WantedWork {
  const tool = toolOf(call);
  const { kind, name } = nestedWorkOf(tool.target) as NestedWork;
  if (kind === 'workflow') return { workflow: name, speaker: tool.speaker, input: call.spec.arguments };
  // A model reads these, and a workflow's node or an agent's override may have put hidden values in them.
  const shown = withoutKeys(call.spec.arguments, hiddenNames(tool));
  const masked = visibleToModel(hideEchoes(shown, hidden));
  const input = isJsonObject(masked) ? masked : { task: masked };
  const prompt = kind === 'agent' ? taskOf(input) : codePromptOf(input);
  return { workflow: '', speaker: { [kind]: name }, input: { prompt } };
}

/** The arguments of a tool with parameters of its own follow the task, as JSON. */
function taskOf(input: JsonObject): string {
  const task = textOf(ownValue(input, 'task') ?? '');
  const others = withoutKeys(input, ['task']);
  if (task === '') return stringifyJson(others);
  return Object.keys(others).length === 0 ? task : `${task}\n\n${stringifyJson(others)}`;
}

/** Turns the answer of the work into the result of the call. */
export function callResultOf(call: StoredCall, report: NestedReport, result: AttemptResult): AttemptResult {
  const kind = nestedWorkOf(toolOf(call).target)?.kind;
  // Whoever reads only that it failed would ask again.
  if (kind === 'agent' && result.kind === 'refused' && report.took_effect)
    return { ...result, error: { ...result.error, message: `${result.error.message} ${EFFECTS_REMAIN}` } };
  if (kind !== 'model' || result.kind !== 'succeeded') return result;
  return codeResultOf(textOf(result.output), ownValue(call.spec.arguments, 'language'));
}
