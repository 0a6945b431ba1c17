import { descriptionWithExamples } from '#contracts';
import type { OfferedTool } from '../types';

/** For an API that has no field for examples. */
export function withExamplesDescribed({ examples, ...tool }: OfferedTool): Omit<OfferedTool, 'examples'> {
  const description = descriptionWithExamples(tool.description, examples);
  return description === undefined ? tool : { ...tool, description };
}
