import { type Call, type CallRecord, type Synthesis, TOOL_DEFAULTS } from '#contracts';
import { jsonEquals, textOf } from '#json';
import { capturedVariables, modelViewOf, userScopeOf } from '#visibility';
import { reportToModel } from './report';
import { renderForModel, renderForUser } from './template';

/** The direct or template result, with nothing hidden from the user. Only a success has one. */
export function userTextOf(record: CallRecord): string | undefined {
  const { call, result } = record;
  if (call.status !== 'succeeded') return undefined;
  if (result?.type === 'template') return renderForUser(result.template, userScopeOf(record));
  return result?.type === 'direct' ? textOf(call.output) : undefined;
}

/** What the user and the model are told of a call that has ended. The same record always gives the same. */
export function synthesize(record: CallRecord): { call: Call; synthesis: Synthesis } {
  const { call, result, outputs } = record;
  const maxChars = outputs?.max_chars ?? TOOL_DEFAULTS.max_chars;
  const scope = userScopeOf(record);
  const view = modelViewOf(record, scope);
  const model_content = reportToModel(record, view, maxChars);
  const hidden_variables = view.hiddenVariables.length > 0 ? view.hiddenVariables : undefined;
  const visible = record.scope.system.nested_in ? view.mask(view.scope.output) : call.output;
  const visible_output = visible === call.output || jsonEquals(visible, call.output) ? undefined : visible;
  const synthesis = { model_content, variables: capturedVariables(record), hidden_variables, visible_output };

  const text = userTextOf(record);
  if (text === undefined) return { call, synthesis };
  const history_text =
    result?.type === 'template' ? renderForModel(result.template, scope, view, maxChars) : model_content;
  return { call: { ...call, text }, synthesis: { ...synthesis, history_text } };
}
