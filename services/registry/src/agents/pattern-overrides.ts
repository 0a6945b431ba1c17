// A pattern's tools differ, and more may come, so its overrides are fitted to each where a named entry's are refused.
import { BUILTINS, type EffectiveTool, hasCode, isBuiltinName, type Once } from '#contracts';
import { type JsonObject, ownValue, stringifyJson } from '#json';
import { placeholdersIn } from '#placeholders';
import { declaredParameterNames } from '#schema';
import { checkNoSecrets } from '../definitions/field-checks';
import { checkOnce } from '../tools/check-once';
import { checkOutputs, checkSettings } from '../tools/settings';
import { checkHeaders } from '../tools/targets/headers';
import { targetTypeOf } from '../tools/targets/target-types';
import type { ToolBody } from '../tools/tool-body';
import type { LocatedEntry, LocatedPattern, Overrides } from './entries';
import { applyOverrides, checkOverridden, withOverrides } from './overrides';
import { patternsFor } from './tool-scope';

type NamedTool = ToolBody & { name: string };
type Approval = NonNullable<ToolBody['approval']>;

/** The checks that need no tool. */
export function checkPattern({ pattern, field }: LocatedPattern): void {
  checkOutputs(pattern, `${field}.`);
  checkHeaders(pattern.headers ?? {}, `${field}.headers`);
  checkOnce(pattern.once, { parameters: {} }, `${field}.`);
  for (const [name, input] of Object.entries(pattern.inputs ?? {}))
    if (input.visible !== false) checkNoSecrets(input.default, `${field}.inputs.${name}.default`);
}

/** The tool with the overrides of the patterns that match it, and then the entry's. Throws if the result is unfit. */
export function applyEntry<T extends NamedTool>(
  tool: T,
  patterns: LocatedPattern[],
  located: LocatedEntry,
): T {
  const matched = patternsFor(patterns, tool).filter(hasOverrides);
  if (matched.length === 0) return applyOverrides(tool, located);

  const { name, version, ...own } = located.entry;
  const patterned = withPatterns(tool, matched, { checksDefaults: true });
  const effective = withOverrides(patterned, own);
  const overridable = patterned.target !== tool.target && targetTypeOf(tool.target!).overridable;
  checkOverridden(effective, {
    ...located,
    entry: { ...(overridable && { [overridable]: {} }), ...located.entry },
  });
  return withUndeclaredHidden(effective, matched);
}

/**
 * Gives nothing for a tool that could not be called as the patterns want, such as one that requires a parameter which
 * they hide and give no default. To offer it without that override would expose what was meant to be hidden.
 */
export function applyPatterns(tool: EffectiveTool, patterns: LocatedPattern[]): EffectiveTool | undefined {
  return unlessRefused(() => applyEntry(tool, patterns, { entry: { name: tool.name }, field: 'tools' }));
}

/** The tool with the overrides of those of the patterns that match it. The result is not checked. */
export function withPatterns<T extends NamedTool>(
  tool: T,
  patterns: LocatedPattern[],
  { checksDefaults = false } = {},
): T {
  return patternsFor(patterns, tool)
    .filter(hasOverrides)
    .reduce((before, { pattern: { match, search, ...overrides } }) => {
      const fitted = fittedTo(before, overrides);
      if (checksDefaults && fitted.inputs) fitted.inputs = withoutUnfitDefaults(before, fitted.inputs);
      return withOverrides(before, fitted);
    }, tool);
}

function hasOverrides({ pattern: { match, search, ...overrides } }: LocatedPattern): boolean {
  return Object.keys(overrides).length > 0;
}

function fittedTo(tool: ToolBody, overrides: Overrides): Overrides {
  const { approval, mode, inputs, once, headers, config, ...fitted }: Overrides = overrides;
  const result: Overrides = fitted;
  if (approval) result.approval = stricterOf(tool.approval, approval);
  if (mode === 'mock') result.mode = tool.mock ? 'mock' : 'dry_run';
  else if (mode === 'dry_run' || (mode === 'live' && tool.target)) result.mode = mode;
  if (inputs) {
    const declared = declaredParameterNames(tool.parameters);
    const known = Object.entries(inputs).filter(([name]) => declared.includes(name));
    if (known.length > 0) result.inputs = Object.fromEntries(known);
  }
  if (once) result.once = onceFor(tool, once);
  const { target } = tool;
  if (headers && target && targetTypeOf(target).overridable === 'headers') result.headers = headers;
  if (config && target?.type === 'builtin') result.config = configFor(target.name, config);
  return result;
}

/** Asks for an approval whenever either would. */
function stricterOf(before: Approval | undefined, added: Exclude<Approval, false>): Approval {
  if (!before) return added;
  const [first, second] = [before, added].map((each) => (each === true ? {} : each));
  const timeout_ms = second?.timeout_ms ?? first?.timeout_ms;
  const conditions = [first?.when, second?.when].flatMap((when) => when ?? []);
  // Inside `anyOf`, a reference would point elsewhere and a dialect be lost. Then every call is asked about.
  const isConditional = conditions.length === 2 && !/"\$\w+":/.test(stringifyJson(conditions));
  if (!isConditional && timeout_ms === undefined) return true;
  return { ...(isConditional && { when: { anyOf: conditions } }), ...(timeout_ms && { timeout_ms }) };
}

/** Without the parameters that its key reads, whole calls are compared. */
function onceFor(tool: ToolBody, once: Once): Once {
  if (once === true) return once;
  const { key = '', ...keyless } = once;
  const declared = declaredParameterNames(tool.parameters);
  const read = placeholdersIn(key).flatMap((path) => /^input\.([^.[]+)/.exec(path)?.[1] ?? []);
  return read.every((name) => declared.includes(name)) ? once : keyless;
}

function configFor(builtin: string, config: JsonObject): JsonObject {
  const known = (isBuiltinName(builtin) && (BUILTINS[builtin].config.properties as object)) || {};
  return Object.fromEntries(Object.entries(config).filter(([key]) => Object.hasOwn(known, key)));
}

/** The model can give a visible parameter itself. */
function withoutUnfitDefaults(tool: ToolBody, inputs: NonNullable<Overrides['inputs']>): Overrides['inputs'] {
  const fits = ([name, input]: [string, (typeof inputs)[string]]): boolean => {
    const merged = { ...ownValue(tool.inputs, name), ...input };
    if (merged.visible === false) return true;
    const alone = { parameters: tool.parameters, mode: 'dry_run' as const, inputs: { [name]: merged } };
    return unlessRefused(() => checkSettings(alone, '', { isQuick: true }) ?? true) ?? false;
  };
  return Object.fromEntries(Object.entries(inputs).filter(fits));
}

/** A schema may take arguments that it does not declare. Hiding them keeps a model from sending one. */
function withUndeclaredHidden<T extends ToolBody>(tool: T, matched: LocatedPattern[]): T {
  const hidden = matched
    .flatMap(({ pattern }) => Object.entries(pattern.inputs ?? {}))
    .filter(([name, { visible }]) => visible === false && !ownValue(tool.inputs, name));
  if (hidden.length === 0) return tool;
  return {
    ...tool,
    inputs: { ...tool.inputs, ...Object.fromEntries(hidden.map(([name]) => [name, { visible: false }])) },
  };
}

function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (hasCode(error, 'invalid_request')) return undefined;
    throw error;
  }
}
