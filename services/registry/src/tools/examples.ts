import { type EffectiveTool, ToolbusError } from '#contracts';
import type { JsonObject } from '#json';
import { checkValue, checkValueAsync, declaredParameterNames, describeProblems } from '#schema';
import { type Problem, visibleExamples, visibleParameters } from '#schema';
import { checkNoSecrets } from '../definitions/field-checks';
import type { ToolBody } from './tool-body';

/** `at` is the path of the tool: empty, or ending with a dot. */
export function checkExamples(tool: ToolBody, at: string): void {
  if (!tool.examples) return;
  const schema = schemaForExamples(tool);
  for (const [index, example] of tool.examples.entries()) {
    checkNoSecrets(example, `${at}examples[${index}]`);
    const problems = checkValue(schema, example.arguments);
    // Making a parameter optional can have a whole example match two branches of a `oneOf`.
    if (problems.length > 0 && checkValue(tool.parameters, example.arguments).length > 0)
      throw refusalOf(problems, `${at}examples[${index}]`);
  }
}

/** A workflow's tool that states no parameters follows the workflow's. */
export async function checkExamplesOfWorkflowTool(
  tool: ToolBody,
  parameters: JsonObject | undefined,
): Promise<void> {
  if (!tool.examples || !parameters || declaredParameterNames(tool.parameters).length > 0) return;
  for (const [index, example] of tool.examples.entries()) {
    const problems = await checkValueAsync(parameters, example.arguments);
    if (problems.length > 0) throw refusalOf(problems, `examples[${index}]`);
  }
}

/** The tools with their examples as a model may see them, now that overrides have been applied. */
export async function withVisibleExamples(tools: EffectiveTool[]): Promise<EffectiveTool[]> {
  const shown: EffectiveTool[] = [];
  for (const tool of tools)
    shown.push(tool.examples ? { ...tool, examples: await visibleExamples(tool) } : tool);
  return shown;
}

/** An example may leave out a parameter that is hidden or has a default. If it gives one, that must fit. */
function schemaForExamples({ parameters, inputs = {} }: ToolBody): JsonObject {
  const supplied = Object.entries(inputs).filter(
    ([, input]) => input.visible === false || input.default !== undefined,
  );
  return visibleParameters(
    parameters,
    Object.fromEntries(supplied.map(([name]) => [name, { default: null }])),
  );
}

function refusalOf(problems: Problem[], example: string): ToolbusError {
  const errors = problems.map(({ field, message }) => ({
    field: `${example}.arguments${field === '' || field.startsWith('[') ? '' : '.'}${field}`,
    message,
  }));
  return new ToolbusError('invalid_request', describeProblems(errors), { errors });
}
