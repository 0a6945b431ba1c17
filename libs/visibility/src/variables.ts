import type { HiddenValue, VariableMarks, VariableRestrictions } from '#contracts';
import { type JsonObject, runAtOnce, textOf, withoutKeys } from '#json';
import { MIN_SECRET_CHARS, parsePath, redactor, type Redactor, valueAt } from '#placeholders';
import { splitByPaths } from './call-result/hidden-paths';
import { hiddenValuesIn, type Restricted, visibleToModel } from './restricted';
import { mergeUses } from './variable-uses';

/** The variable that a path such as `vars.card.number` is in. */
export function variableNameOf(path: string): string | undefined {
  return parsePath(path)?.[1]?.toString();
}

/** Marks only add up: a variable stays marked after the tool that marked it has gone. */
export function withMarks<R extends VariableMarks>(restrictions: R, marks: VariableMarks | undefined): R {
  if (!marks?.hidden_inputs && !marks?.credentials) return restrictions;
  const { hidden_inputs, credentials } = mergeUses([restrictions, marks]);
  return { ...restrictions, hidden_inputs, credentials };
}

/** A model sees no variable that came from a hidden output, or that fills a hidden input or a credential. */
export function restrictVariables(
  full: JsonObject,
  restrictions: VariableRestrictions,
): Restricted<JsonObject> {
  return hide(full, restrictions.hidden_variables ?? [], markedPaths(restrictions));
}

/** The hidden values that a tool gets by reading these paths. It may echo them. */
export function hiddenValuesAt(
  paths: string[],
  variables: JsonObject,
  restrictions: VariableRestrictions,
): HiddenValue[] {
  const { hidden_variables = [], hidden_parts = [] } = restrictions;
  const partlyHidden = new Set(hidden_parts.map(variableNameOf));
  const whollyHidden = hidden_variables.filter((name) => !partlyHidden.has(name));
  const { full, visible } = hide(variables, whollyHidden, [...hidden_parts, ...markedPaths(restrictions)]);
  const template = paths.map((path) => `{${path}}`);
  return hiddenValuesIn(template, { full: { vars: full }, visible: visible && { vars: visible } });
}

/** The values of the variables that fill a credential. Each is as secret as a secret. */
export function credentialsIn(variables: JsonObject, { credentials = [] }: VariableMarks): string[] {
  return credentials
    .map((path) => textOf(valueAt({ vars: variables }, path) ?? ''))
    .filter(({ length }) => length >= MIN_SECRET_CHARS);
}

/** For what a user or a client is shown, which holds hidden values but no credential. */
export function credentialRedactor(variables: JsonObject, marks: VariableMarks): Redactor {
  return redactor(credentialsIn(variables, marks));
}

/**
 * An agent's prompt and its tools' descriptions show each variable that they name, as their author chose to. Inside
 * a workflow they do not, because what the agent answers goes on to other models.
 */
export function visibleInPrompt(
  variables: JsonObject,
  restrictions: VariableRestrictions,
  { isNested }: { isNested: boolean },
): JsonObject {
  const shown = isNested ? visibleToModel(restrictVariables(variables, restrictions)) : variables;
  return restrictions.credentials
    ? (credentialRedactor(variables, restrictions).json(shown) as JsonObject)
    : shown;
}

function markedPaths({
  hidden_inputs = [],
  credentials = [],
  shown_variables,
}: VariableRestrictions): string[] {
  const shown = new Set<string | undefined>(shown_variables);
  return [...hidden_inputs.filter((path) => !shown.has(variableNameOf(path))), ...credentials];
}

function hide(full: JsonObject, names: string[], paths: string[]): Restricted<JsonObject> {
  if (names.length + paths.length === 0) return { full };
  const { visible } = runAtOnce(splitByPaths({ vars: withoutKeys(full, names) }, paths));
  return { full, visible: (valueAt(visible, 'vars') ?? {}) as JsonObject };
}
