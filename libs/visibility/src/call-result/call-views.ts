import { type CallRecord, type HiddenValue, LIMITS } from '#contracts';
import { isJsonNumber, type Json, jsonEquals, type JsonObject } from '#json';
import { mergeObjects, objectOf, ownValue, stringifyJson, textOf, withoutKeys } from '#json';
import { systemScope, valueAt } from '#placeholders';
import { echoMask } from './echoes';
import { hiddenInputNames, hiddenInputValues, withoutSources } from './hidden-inputs';
import { splitOutput } from './hidden-paths';

/** What a template can name. */
export interface CallScope extends JsonObject {
  output: Json;
  input: JsonObject;
  vars: JsonObject;
  system: JsonObject;
}

export interface ModelView {
  /** Without the hidden paths, inputs and variables. Echoes of them are still in it. */
  scope: CallScope;
  /** Those of this call's captured variables that hold something hidden. */
  hiddenVariables: string[];
  /** Takes the echoes of hidden inputs and variables out of a part of the scope. */
  mask(value: Json): Json;
  /** For a message, which may also quote the output. */
  maskMessage(message: string): string;
}

/** `outputs.variables`, for those paths that the output has. Only a success sets any. */
export function capturedVariables({ call, outputs }: CallRecord, output = call.output): JsonObject {
  if (call.status !== 'succeeded') return {};
  const found: [string, Json][] = [];
  let size = 0;
  for (const [name, path] of Object.entries(outputs?.variables ?? {})) {
    // Values past the limit are all refused by the conversation, which then needs only their names.
    const value = size > LIMITS.variablesBytes ? null : valueAt(output, path);
    if (value === undefined) continue;
    found.push([name, value]);
    size += stringifyJson(value).length;
  }
  return objectOf(found);
}

export function userScopeOf(record: CallRecord): CallScope {
  const { call } = record;
  return {
    output: call.output,
    input: call.arguments,
    vars: mergeObjects(record.scope.variables, capturedVariables(record)),
    // The call's own time, so that its text reads the same whenever it is rendered.
    system: systemScope(record.scope.system, new Date(call.finished_at ?? call.created_at)),
  };
}

export function modelViewOf(record: CallRecord, whole: CallScope): ModelView {
  const output = splitOutput(whole.output, record.outputs?.hidden);
  const captured = capturedVariables(record);
  const capturedVisibly = capturedVariables(record, output.visible);
  const newlyHidden = Object.keys(captured).filter(
    (name) => !jsonEquals(captured[name], ownValue(capturedVisibly, name)),
  );
  const earlierHidden = record.scope.hidden_variables ?? [];
  const echoed = [
    ...hiddenInputValues(record, { vars: record.scope.variables, system: whole.system }),
    ...(record.scope.hidden_values ?? []),
    ...scalarsAmong(record.scope.variables, earlierHidden),
    ...scalarsAmong(captured, newlyHidden),
  ];
  const earlier = withoutSources(record, 'vars', record.scope.variables);
  return {
    scope: {
      output: output.visible,
      input: withoutKeys(whole.input, hiddenInputNames(record)),
      vars: mergeObjects(withoutKeys(earlier, [...earlierHidden, ...newlyHidden]), capturedVisibly),
      system: withoutSources(record, 'system', whole.system),
    },
    hiddenVariables: newlyHidden,
    mask: echoMask(echoed),
    maskMessage: (message) => textOf(echoMask([...echoed, { value: output.hidden }])(message)),
  };
}

/** An object that holds something hidden also holds what is not, so its parts are not sought elsewhere. */
function scalarsAmong(variables: JsonObject, names: string[]): HiddenValue[] {
  return names.flatMap((name) => {
    const value = ownValue(variables, name);
    return typeof value === 'string' || isJsonNumber(value) ? [{ name, value }] : [];
  });
}
