import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf, withoutKeys } from '#json';
import { fillStrictText, fillText, solePlaceholder, systemScope, valueAt } from '#placeholders';
import type { Change } from '../change';
import { effectiveVariables, systemContext } from '../variables';
import type { Run } from './run-state';

/** What placeholders can name. For a model it lacks hidden outputs, and the variables captured from them. */
export function scopeOf({ state, now }: Change, run: Run, reader: 'user' | 'model'): JsonObject {
  const isModel = reader === 'model';
  const outputs = run.nodes
    .filter(({ status }) => status === 'succeeded')
    .map(({ definition, output, visibleOutput = output }): [string, Json] => [
      definition.id,
      isModel ? visibleOutput : output,
    ]);
  return {
    input: isModel ? (run.visibleInput ?? run.input) : run.input,
    nodes: objectOf(outputs),
    vars: withoutKeys(effectiveVariables(state, run.agentVariables), isModel ? state.hiddenVariables : []),
    system: systemScope(systemContext(state, run.timeZone), now),
  };
}

/** An argument that is only an unset placeholder is left out. One inside a longer text throws `MissingVariable`. */
export function fillArguments(template: JsonObject, scope: JsonObject): JsonObject {
  return fill(template, scope, fillStrictText, undefined) as JsonObject;
}

/** For a condition or the output. An unset placeholder is `null` alone, and stays as written in a longer text. */
export function fillValue(template: Json, scope: JsonObject): Json {
  return fill(template, scope, fillText, null) ?? null;
}

function fill(
  template: Json,
  scope: JsonObject,
  inText: (text: string, scope: JsonObject) => string,
  unset: null | undefined,
): Json | undefined {
  const fillPart = (part: Json): Json | undefined => fill(part, scope, inText, unset);
  if (Array.isArray(template)) return template.map((item) => fillPart(item) ?? null);
  if (isJsonObject(template)) {
    const members = entriesOf(template).map(([key, part]) => [key, fillPart(part)]);
    return objectOf(members.filter((member): member is [string, Json] => member[1] !== undefined));
  }
  if (typeof template !== 'string') return template;
  const path = solePlaceholder(template);
  if (path === undefined || !Object.hasOwn(scope, path.split(/[.[]/, 1)[0] ?? ''))
    return inText(template, scope);
  const value = valueAt(scope, path);
  return value === undefined ? unset : value;
}
