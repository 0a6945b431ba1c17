import { descriptionWithExamples, SEARCH_TOOL_NAME, type VisibleTool } from '#contracts';
import { isJsonObject, type Json, type JsonObject, mapValues, mergeObjects } from '#json';
import { withoutParameterHeaders } from '#mcp';

/** Most hosts let a model call only what is listed, and a stateless server cannot add to one client's list. */
export const CALL_TOOL_NAME = 'call_found_tool';
export const FOUND_TOOLS = { usual: 5, most: 20 };

export const SEARCH_TOOLS: VisibleTool[] = [
  {
    name: SEARCH_TOOL_NAME,
    description: `Finds more tools, with their input schemas. Use it when no listed tool fits. Run one with ${CALL_TOOL_NAME}.`,
    parameters: {
      properties: {
        query: { type: 'string', description: 'What the tool should do, in a few words' },
        limit: { type: 'integer', minimum: 1, maximum: FOUND_TOOLS.most, default: FOUND_TOOLS.usual },
      },
      required: ['query'],
    },
    annotations: { read_only: true, open_world: false },
  },
  {
    name: CALL_TOOL_NAME,
    description: `Runs a tool that ${SEARCH_TOOL_NAME} has found.`,
    parameters: {
      properties: {
        name: { type: 'string' },
        arguments: {
          type: 'object',
          description: "As the tool's inputSchema asks",
          additionalProperties: true,
        },
      },
      required: ['name'],
    },
  },
];

/** An entry of `tools/list`. */
export function toolOf(tool: VisibleTool, isStateless: boolean): object {
  const { name, description, parameters, examples, output_schema, annotations } = tool;
  return {
    name,
    title: annotations?.title,
    // MCP has no field for examples, and every client passes the description on to its model.
    description: descriptionWithExamples(description, examples),
    inputSchema: objectSchemaOf(withoutParameterHeaders(parameters)),
    outputSchema: listedOutputSchema(output_schema, isStateless),
    annotations: hintsOf(tool),
  };
}

/** Before 2026-07-28, only an object could be a structured result. */
export function listedOutputSchema(
  schema: JsonObject | undefined,
  isStateless: boolean,
): JsonObject | undefined {
  if (schema?.type === 'object') return objectSchemaOf(schema);
  return isStateless ? schema : undefined;
}

function hintsOf({ idempotent, annotations = {} }: VisibleTool): object | undefined {
  const hints = {
    title: annotations.title,
    readOnlyHint: annotations.read_only,
    destructiveHint: annotations.destructive,
    idempotentHint: idempotent,
    openWorldHint: annotations.open_world,
  };
  return Object.values(hints).some((hint) => hint !== undefined) ? hints : undefined;
}

/** The official client refuses the whole list if one schema lacks `type`, or has `true` or `false` for a property. */
function objectSchemaOf(schema: JsonObject): JsonObject {
  const { properties = null } = schema;
  const asObject = (part: Json): Json => (part === true ? {} : part || { not: {} });
  return mergeObjects(schema, {
    type: 'object',
    properties: isJsonObject(properties) ? mapValues(properties, asObject) : {},
  });
}
