import type { Tool, VisibleTool } from '#contracts';
import type { JsonObject } from '#json';
import { fillText, type InsertBudget } from '#placeholders';
import { mapSubschemas, offeredParameters, visibleExamples } from '#schema';
import { type ShapedTool, visibleOutputSchema } from './visible-output-schema';

export type ListedTool = ShapedTool &
  Pick<Tool, 'name' | 'description' | 'parameters' | 'examples' | 'idempotent' | 'annotations'>;

export async function visibleTool(tool: ListedTool): Promise<VisibleTool> {
  return {
    ...visibleParts(tool),
    examples: await visibleExamples(tool),
    output_schema: await visibleOutputSchema(tool),
  };
}

/** As in a turn, descriptions show the variables that they name. The registry has already cleared the examples. */
export function visibleAgentTool(tool: ListedTool, vars: JsonObject, budget: InsertBudget): VisibleTool {
  const fill = (text: string): string => fillText(text, { vars }, budget);
  const described = (schema: JsonObject): JsonObject => {
    const filled = mapSubschemas(schema, described);
    if (typeof schema.description === 'string') filled.description = fill(schema.description);
    return filled;
  };
  const { description, parameters, ...rest } = visibleParts(tool);
  return {
    ...rest,
    description: description && fill(description),
    parameters: described(parameters),
    examples: tool.examples,
  };
}

function visibleParts({
  name,
  description,
  parameters = {},
  inputs,
  idempotent,
  annotations,
}: ListedTool): VisibleTool {
  return { name, description, parameters: offeredParameters(parameters, inputs), idempotent, annotations };
}
