import { type CallRecord, type HiddenValue, LIMITS } from '#contracts';
import {
  fullyBuilt,
  isJsonNumber,
  type Json,
  jsonEquals,
  type JsonObject,
  mergeObjects,
  objectOf,
} from '#json';
import { ownValue, parseStoredJson, type Steps, stringifyJson, textOf, withoutKeys } from '#json';
import { HIDDEN, placeholdersIn, REDACTED, systemScope, valueAt } from '#placeholders';
import { visibleToModel } from '../restricted';
import { credentialsIn, restrictVariables, variableNameOf } from '../variables';
import { EchoMask, maskMessage } from './echoes';
import { hiddenPartsOf } from './hidden-parts';
import { splitByPaths } from './hidden-paths';

/** What a result template can name. */
export interface CallScope extends JsonObject {
  output: Json;
  input: JsonObject;
  vars: JsonObject;
  system: JsonObject;
}

/** A call with nothing hidden. */
export interface UserView {
  scope: CallScope;
  /** The variables that this call sets. */
  captured: JsonObject;
}

/** A call as a model may see it. */
export interface ModelView {
  /** Those of the captured variables that hold something hidden. */
  hiddenVariables: string[];
  /** The hidden paths in those of them that are hidden only in part. */
  hiddenParts: string[];
  output(): Steps<Json>;
  /** For a path that the user's scope has, such as `input` or `vars.id`. It gives `[hidden]` for a hidden one. */
  valueAt(path: string): Steps<Json>;
  /** For an error's message, which may also quote a hidden output. */
  message(text: string): Steps<string>;
  /** The output for the workflow around this call to show to models, if it is nested and anything is hidden. */
  outputForWorkflow(): Steps<Json | undefined>;
}

export function* userViewOf(record: CallRecord): Steps<UserView> {
  const { call } = record;
  const captured = yield* capturedVariables(record, call.output);
  const scope = {
    output: call.output,
    input: call.arguments,
    vars: mergeObjects(record.scope.variables, captured),
    // The call's own time, so that its text reads the same whenever it is rendered.
    system: systemScope(record.scope.system, new Date(call.finished_at ?? call.created_at)),
  };
  return { scope, captured };
}

export function* modelViewOf(record: CallRecord, { scope: whole, captured }: UserView): Steps<ModelView> {
  const { variables, hidden_variables: earlierHidden = [], hidden_values = [] } = record.scope;
  const output = yield* splitByPaths(whole.output, record.outputs?.hidden);
  const capturedFrom = function* (visible: Json): Steps<JsonObject> {
    return visible === whole.output ? captured : yield* capturedVariables(record, visible);
  };
  const differingIn = (visible: JsonObject): string[] =>
    Object.keys(captured).filter((name) => !jsonEquals(captured[name], ownValue(visible, name)));
  const inputs = hiddenInputsOf(record);
  const echoed = [
    ...hiddenInputValues(inputs, whole.input, { vars: variables, system: whole.system }),
    ...hidden_values,
    ...scalarsAmong(variables, earlierHidden),
    ...scalarsAmong(captured, differingIn(yield* capturedFrom(output.visible))),
    ...credentialsIn(whole.vars, record.scope).map((value) => ({ value })),
  ];
  const mask = new EchoMask(echoed);
  let maskedOutput: Json | undefined;
  const visibleOutput = function* (): Steps<Json> {
    return (maskedOutput ??= yield* mask.apply(output.visible));
  };

  // A variable is hidden too where it was captured from the echo of a hidden value.
  const capturedVisibly = Object.keys(captured).length > 0 ? yield* capturedFrom(yield* visibleOutput()) : {};
  const newlyHidden = differingIn(capturedVisibly);
  const earlier = yield* withoutSources(
    inputs,
    'vars',
    visibleToModel(restrictVariables(variables, record.scope)),
  );
  const scope: CallScope = {
    output: output.visible,
    input: inputs.names.length > 0 ? withoutKeys(whole.input, inputs.names) : whole.input,
    vars: mergeObjects(withoutKeys(earlier, newlyHidden), capturedVisibly),
    system: yield* withoutSources(inputs, 'system', whole.system),
  };
  return {
    hiddenVariables: newlyHidden,
    hiddenParts: newlyHidden.flatMap((name) =>
      hiddenPartsOf(name, captured[name], ownValue(capturedVisibly, name)),
    ),
    output: visibleOutput,
    *valueAt(path) {
      const value = valueAt(scope, path);
      if (value === undefined) return HIDDEN;
      return yield* value === scope.output ? visibleOutput() : mask.apply(value);
    },
    *message(text) {
      const hiddenOutput = { value: parseStoredJson<Json>(`[${output.hidden.join()}]`) };
      return textOf(yield* maskMessage(text, [...echoed, hiddenOutput]));
    },
    *outputForWorkflow() {
      if (!record.scope.system.nested_in) return undefined;
      const visible = yield* visibleOutput();
      return jsonEquals(visible, whole.output) ? undefined : visible;
    },
  };
}

/** `outputs.variables`, for those paths that the output has. Only a success sets any. */
function* capturedVariables({ call, outputs, scope }: CallRecord, given: Json): Steps<JsonObject> {
  if (call.status !== 'succeeded' || !outputs?.variables) return {};
  const paths = Object.entries(outputs.variables);
  const output = paths.some(([, path]) => path.includes('[]')) ? yield* fullyBuilt(given) : given;
  const found: [string, Json][] = [];
  let size = 0;
  for (const [name, path] of paths) {
    // Values past the limit are all refused by the conversation, which then needs only their names.
    const value = size > LIMITS.variablesBytes ? null : valueAt(output, path);
    yield;
    if (value === undefined) continue;
    const json = stringifyJson(value);
    // A reply that hands a credential back unchanged has had it redacted, which must not replace the credential.
    if (json.includes(REDACTED) && scope.credentials?.some((each) => variableNameOf(each) === name)) continue;
    // Read back, so that a large list is text again.
    found.push([name, output === given ? value : parseStoredJson(json)]);
    size += json.length;
  }
  return objectOf(found);
}

interface HiddenInputs {
  names: string[];
  /** The paths, such as `vars.account`, that they are filled from. */
  sources: string[];
}

function hiddenInputsOf({ inputs = {} }: CallRecord): HiddenInputs {
  const names = Object.keys(inputs).filter((name) => inputs[name]?.visible === false);
  return { names, sources: placeholdersIn(names.map((name) => inputs[name]?.default ?? null)) };
}

/** Each hidden input as it was sent, and each value that went into one. */
function hiddenInputValues(
  { names, sources }: HiddenInputs,
  args: JsonObject,
  scope: JsonObject,
): HiddenValue[] {
  const sent = names.map((name) => ({ name, value: ownValue(args, name) }));
  const used = sources.map((path) => ({ value: valueAt(scope, path) }));
  return [...sent, ...used].filter((each): each is HiddenValue => each.value !== undefined);
}

/** The variables, or system values, that no hidden input is filled from. */
function* withoutSources(
  { sources }: HiddenInputs,
  root: 'vars' | 'system',
  values: JsonObject,
): Steps<JsonObject> {
  const paths = sources
    .filter((path) => path.startsWith(`${root}.`))
    .map((path) => path.slice(root.length + 1));
  if (paths.length === 0) return values;
  // The copy leaves out system values that are computed on demand, which no path could take out.
  return (yield* splitByPaths(mergeObjects(values), paths)).visible as JsonObject;
}

/** The hidden parts of an object are sought only in the results of tools that read them, as `hidden_values`. */
function scalarsAmong(variables: JsonObject, names: string[]): HiddenValue[] {
  return names.flatMap((name) => {
    const value = ownValue(variables, name);
    return typeof value === 'string' || isJsonNumber(value) ? [{ name, value }] : [];
  });
}
