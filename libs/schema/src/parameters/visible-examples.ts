import type { Inputs, ToolExample } from '#contracts';
import { type JsonObject, withoutKeys } from '#json';
import { checkValueAsync } from '../thread/async-checks';
import { hiddenParameterNames, visibleParameters } from './visible-parameters';

interface ToolWithExamples {
  parameters?: JsonObject;
  inputs?: Inputs;
  examples?: ToolExample[];
}

/** The examples for the model: without hidden parameters, and only those that then fit the schema that it sees. */
export async function visibleExamples({
  parameters = {},
  inputs,
  examples,
}: ToolWithExamples): Promise<ToolExample[] | undefined> {
  if (!examples) return undefined;
  const [schema, hidden] = [visibleParameters(parameters, inputs), hiddenParameterNames(inputs)];
  const visible: ToolExample[] = [];
  for (const example of examples) {
    const args = withoutKeys(example.arguments, hidden);
    if ((await checkValueAsync(schema, args)).length === 0) visible.push({ ...example, arguments: args });
  }
  return visible.length > 0 ? visible : undefined;
}
