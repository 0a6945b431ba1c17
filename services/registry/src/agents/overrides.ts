import { type EffectiveTool, type Inputs, invalidField, type Outputs } from '#contracts';
import { checkOnce } from '../tools/check-once';
import type { FindTool } from '../tools/load-tools';
import { checkSettings } from '../tools/settings';
import { targetTypeOf } from '../tools/targets/target-types';
import type { ToolBody } from '../tools/tool-body';
import type { LocatedEntry, Overrides } from './entries';

export function toolOfEntry({ entry, field }: LocatedEntry, findTool: FindTool): EffectiveTool {
  const tool = findTool(entry);
  if (tool) return tool;
  const wanted = entry.version ? `version ${entry.version} of the tool` : 'the tool';
  throw invalidField(field, `names ${wanted} "${entry.name}", which does not exist`);
}

/**
 * The tool as an entry uses it, checked. An override changes only what it names, so whatever the tool hides,
 * now or in a later version, stays hidden.
 */
export function applyOverrides<T extends ToolBody>(tool: T, { entry, field }: LocatedEntry): T {
  const { name, version, ...overrides } = entry;
  if (Object.keys(overrides).length === 0) return tool;
  const effective = withOverrides(tool, overrides);
  checkOverridden(effective, { entry, field });
  return effective;
}

/** Checks nothing, and passes over `headers` or `config` that the tool's target does not take. */
export function withOverrides<T extends ToolBody>(tool: T, overrides: Overrides): T {
  const { inputs, outputs, speech, headers, config, once, ...replaced } = overrides;
  const effective: T = { ...tool, ...replaced };
  if (inputs) effective.inputs = mergeInputs(tool.inputs ?? {}, inputs);
  if (outputs) effective.outputs = mergeOutputs(tool.outputs ?? {}, outputs);
  if (speech) effective.speech = { ...tool.speech, ...speech };
  if (once) effective.added_once = once;
  if (tool.target && (headers ?? config))
    effective.target = targetTypeOf(tool.target).override(tool.target, overrides);
  return effective;
}

/** `entry` has every override that made the tool. */
export function checkOverridden(effective: ToolBody, { entry, field }: LocatedEntry): void {
  const { target } = effective;
  checkSettings(effective, `${field}.`, { isQuick: true });
  checkOnce(effective.added_once, effective, `${field}.`);
  for (const override of ['headers', 'config'] as const) {
    if (!entry[override]) continue;
    if (!target || targetTypeOf(target).overridable !== override) {
      const has = target ? `a ${target.type} target` : 'no target';
      throw invalidField(`${field}.${override}`, `does not apply to "${entry.name}", which has ${has}`);
    }
    targetTypeOf(target).check(target, effective, `${field}.`);
  }
}

export function mergeInputs(base: Inputs, overrides: Inputs): Inputs {
  const merged = new Map(Object.entries(base));
  for (const [name, input] of Object.entries(overrides)) merged.set(name, { ...merged.get(name), ...input });
  return Object.fromEntries(merged);
}

export function mergeOutputs(base: Outputs, overrides: Outputs): Outputs {
  const merged = { ...base, ...overrides };
  if (overrides.hidden) merged.hidden = [...new Set([...overrides.hidden, ...(base.hidden ?? [])])];
  if (overrides.variables) merged.variables = { ...base.variables, ...overrides.variables };
  return merged;
}
