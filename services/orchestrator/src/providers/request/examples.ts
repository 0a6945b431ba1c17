import type { ToolExample } from '#contracts';
import { stringifyJson } from '#json';
import type { OfferedTool } from '../types';
import { paragraphs } from './alternation';

function examplesText(examples: ToolExample[]): string {
  const lines = examples.map(
    ({ input, arguments: values }) =>
      `- ${input ? `For ${stringifyJson(input)}: ` : ''}${stringifyJson(values)}`,
  );
  return ['Example arguments:', ...lines].join('\n');
}

/** For an API that has no field for examples. */
export function withExamplesDescribed({
  examples = [],
  ...tool
}: OfferedTool): Omit<OfferedTool, 'examples'> {
  if (examples.length === 0) return tool;
  return { ...tool, description: paragraphs([tool.description ?? '', examplesText(examples)]) };
}
