import { invalidField, type ToolInput } from '#contracts';
import { normaliseParameters } from '#schema';
import { checkPlaceholders } from '../definitions/field-checks';
import { checkOnce } from './check-once';
import { checkExamples } from './examples';
import { checkSettings, normaliseSettings } from './settings';
import { checkNoneRedacted } from './targets/headers';
import { targetTypeOf } from './targets/target-types';
import type { ToolBody } from './tool-body';

export function normaliseTool(input: ToolInput, name: string): ToolBody {
  const given = unwrapFunction(input, name);
  const filled = { ...(given.target && targetTypeOf(given.target).defaults(given.target)), ...given };
  const field = input.function?.parameters ? 'function.parameters' : 'parameters';
  const tool = {
    ...normaliseSettings(filled, ''),
    parameters: normaliseParameters(filled.parameters, field),
  };
  checkPlaceholders(tool.target, 'target');
  if (tool.target && 'headers' in tool.target) checkNoneRedacted(tool.target.headers, 'target.headers');
  checkSettings(tool, '');
  checkOnce(tool.once, tool, '');
  checkExamples(tool, '');
  if (tool.target) targetTypeOf(tool.target).check(tool.target, tool, 'target.');
  return tool;
}

/** Lifts the fields of OpenAI's `{type: "function", function: {...}}` to the top. */
function unwrapFunction(input: ToolInput, toolName: string): Partial<ToolBody> {
  const {
    name,
    version,
    created_at,
    created_by,
    notes,
    inherited,
    type,
    function: pasted = {},
    ...tool
  } = input;
  const { name: pastedName = toolName, strict, ...lifted } = pasted;
  if (pastedName !== toolName) {
    throw invalidField('function.name', `must be the name in the path, "${toolName}", or be left out`);
  }
  const twice = Object.keys(lifted).find((field) => Object.hasOwn(tool, field));
  if (twice) throw invalidField(twice, `is also given as function.${twice}; keep one of them`);
  return { ...lifted, ...tool };
}
