import { invalidField } from '#contracts';
import { isJsonObject, type Json, type JsonObject, objectOf, ownValue, stringifyJson } from '#json';
import { isOutputPath, placeholdersIn } from '#placeholders';
import { checkValue, declaredParameterNames, isSlowToCompile, normaliseSchema } from '#schema';
import { checkNoSecrets, checkPlaceholders, choicesOf } from '../definitions/field-checks';
import type { ToolBody } from './tool-body';

const CONDITIONAL_KEYWORDS = ['allOf', 'anyOf', 'oneOf', 'if', '$ref'];
const REFERENCE = /"\$(?:ref|dynamicRef|recursiveRef)":/;

// In this file `at` is the path of the tool or of an agent's entry: empty, or ending with a dot.

type Settings = Pick<ToolBody, 'inputs' | 'outputs' | 'approval'> & { headers?: object; config?: object };

export function normaliseSettings<S extends Settings>(settings: S, at: string): S {
  const { outputs, approval } = settings;
  for (const field of ['inputs', 'headers', 'config'] as const)
    checkPlaceholders(settings[field], at + field);
  const normalised = { ...settings };
  if (outputs?.schema) {
    normalised.outputs = { ...outputs, schema: normaliseSchema(outputs.schema, `${at}outputs.schema`) };
  }
  if (typeof approval === 'object' && approval.when) {
    normalised.approval = { ...approval, when: normaliseSchema(approval.when, `${at}approval.when`) };
  }
  return normalised;
}

/**
 * Checks the settings that an agent may override, so it runs again once overrides are applied. That happens on the
 * event loop, so with `isQuick` a default that is slow to check is left to the check of each call.
 */
export function checkSettings(tool: ToolBody, at: string, { isQuick = false } = {}): void {
  checkMode(tool, at);
  checkInputs(tool, at, isQuick);
  checkOutputs(tool, at);
}

function checkMode({ mode = 'live', target, mock }: ToolBody, at: string): void {
  if (mode === 'live' && !target) {
    throw at
      ? invalidField(`${at}mode`, 'cannot be live, because the tool has no target')
      : invalidField('target', 'is required for a live tool; add one, or set mode to mock or dry_run');
  }
  if (mode === 'mock' && !mock) {
    throw at
      ? invalidField(`${at}mode`, 'cannot be mock, because the tool has no mock.output')
      : invalidField('mock.output', 'is required when mode is mock');
  }
}

function checkInputs({ inputs = {}, parameters }: ToolBody, at: string, isQuick: boolean): void {
  const declared = new Set(declaredParameterNames(parameters));
  for (const [name, input] of Object.entries(inputs)) {
    const field = `${at}inputs.${name}`;
    if (!declared.has(name)) {
      throw invalidField(field, `is not a parameter of the tool, which has: ${choicesOf(declared)}`);
    }
    if (input.visible !== false) checkNoSecrets(input.default, `${field}.default`);
    if (input.default !== undefined)
      checkDefault(parameters, name, input.default, `${field}.default`, isQuick);
    else if (input.visible === false && isRequired(parameters, name)) {
      throw invalidField(`${field}.default`, 'is needed, because the parameter is both required and hidden');
    }
  }
}

function isRequired(schema: Json, name: string): boolean {
  if (!isJsonObject(schema)) return false;
  const { required, allOf } = schema;
  if (Array.isArray(required) && required.includes(name)) return true;
  return Array.isArray(allOf) && allOf.some((part) => isRequired(part, name));
}

/** A value with placeholders is known only at the time of the call, and an optional null is dropped then. */
function checkDefault(
  parameters: JsonObject,
  name: string,
  value: Json,
  field: string,
  isQuick: boolean,
): void {
  if (value === null || placeholdersIn(value).length > 0) return;
  // What depends on the other arguments cannot be judged yet.
  if (CONDITIONAL_KEYWORDS.some((keyword) => Object.hasOwn(parameters, keyword))) return;
  const schema = isQuick ? schemaForDefault(parameters, name) : parameters;
  if (isQuick && isSlowToCompile([schema, value])) return;
  const problem = checkValue(schema, objectOf([[name, value]])).find(
    (found) =>
      found.field === name || found.field.startsWith(`${name}.`) || found.field.startsWith(`${name}[`),
  );
  if (problem) throw invalidField(field, `does not fit the parameter: ${problem.field} ${problem.message}`);
}

/** Only the one parameter, where that can stand alone. Tools that have it alike then share one compiled check. */
function schemaForDefault(parameters: JsonObject, name: string): JsonObject {
  const own = isJsonObject(parameters.properties) ? ownValue(parameters.properties, name) : undefined;
  if (own === undefined || REFERENCE.test(stringifyJson(own))) return parameters;
  const { $schema } = parameters;
  return { ...($schema !== undefined && { $schema }), properties: objectOf([[name, own]]) };
}

export function checkOutputs({ outputs = {} }: Pick<ToolBody, 'outputs'>, at: string): void {
  const { hidden = [], variables = {} } = outputs;
  hidden.forEach((path, index) => checkOutputPath(path, `${at}outputs.hidden[${index}]`));
  for (const [name, path] of Object.entries(variables))
    checkOutputPath(path, `${at}outputs.variables.${name}`);
}

function checkOutputPath(path: string, field: string): void {
  if (!isOutputPath(path)) throw invalidField(field, 'must be a path such as station.cost or hours[].raw');
}
