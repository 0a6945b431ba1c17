import { type EffectiveTool, type Inputs, invalidField, type Outputs } from '#contracts';
import { checkOnce } from '../tools/check-once';
import type { FindTool } from '../tools/load-tools';
import { checkSettings } from '../tools/settings';
import { targetTypeOf } from '../tools/targets/target-types';
import type { ToolBody } from '../tools/tool-body';
import type { LocatedEntry } from './entries';

export function resolveEntry(located: LocatedEntry, findTool: FindTool): EffectiveTool {
  const { name, version } = located.entry;
  const tool = findTool(located.entry);
  if (tool) return applyOverrides(tool, located);
  const wanted = version ? `version ${version} of the tool` : 'the tool';
  throw invalidField(located.field, `names ${wanted} "${name}", which does not exist`);
}

/**
 * The tool as an entry uses it, checked. An override changes only what it names, so whatever the tool hides,
 * now or in a later version, stays hidden.
 */
export function applyOverrides<T extends ToolBody>(tool: T, { entry, field }: LocatedEntry): T {
  const { name, version, ...overrides } = entry;
  if (Object.keys(overrides).length === 0) return tool;

  const { inputs, outputs, speech, headers, config, once, ...replaced } = overrides;
  const effective: T = { ...tool, ...replaced };
  if (inputs) effective.inputs = mergeInputs(tool.inputs ?? {}, inputs);
  if (outputs) effective.outputs = mergeOutputs(tool.outputs ?? {}, outputs);
  if (speech) effective.speech = { ...tool.speech, ...speech };
  if (once) effective.added_once = once;
  checkSettings(effective, `${field}.`, { isQuick: true });
  checkOnce(once, effective, `${field}.`);

  for (const override of ['headers', 'config'] as const) {
    if (!entry[override]) continue;
    const { target } = effective;
    if (!target || targetTypeOf(target).overridable !== override) {
      const has = target ? `a ${target.type} target` : 'no target';
      throw invalidField(`${field}.${override}`, `does not apply to "${name}", which has ${has}`);
    }
    effective.target = targetTypeOf(target).override(target, entry);
    targetTypeOf(target).check(effective.target, effective, `${field}.`);
  }
  return effective;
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
