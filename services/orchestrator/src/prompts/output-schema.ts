import { invalidField, type Setup } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import { normaliseSchemaAsync } from '#schema';

/** The schema that a request gives for its turn, as it is stored. Throws where it cannot apply. */
export async function checkedOutputSchema(
  given: JsonObject | undefined,
  { workflow }: Setup,
  field = 'output_schema',
): Promise<JsonObject | undefined> {
  if (given && workflow)
    throw invalidField(field, "is for a model's answer, and this agent runs a workflow.");
  return given && normaliseSchemaAsync(given, field);
}

export function withOutputSchema(system: string, schema: JsonObject | undefined): string {
  if (!schema) return system;
  const demand = `Your final answer must be only JSON, with no other text, that fits this JSON Schema:\n${stringifyJson(schema)}`;
  return system ? `${system}\n\n${demand}` : demand;
}
