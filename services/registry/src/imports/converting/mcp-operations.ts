import type { McpSettings, ToolInput } from '#contracts';
import { isJsonObject, type Json, type JsonObject, parseStoredJson } from '#json';
import { placeholdersIn } from '#placeholders';
import { type SourceOperation, Unsupported } from './source';

export function mcpOperations(text: string, settings: McpSettings): SourceOperation[] {
  return parseStoredJson<Json[]>(text).map((listed, index) => {
    const tool = isJsonObject(listed) ? listed : {};
    const name = typeof tool.name === 'string' ? tool.name : `tools[${index}]`;
    return { operation: name, id: name, tags: [], toTool: () => toolOf(tool, settings) };
  });
}

/** The server's hints, such as `idempotentHint`, are untrusted and so not read. */
function toolOf(tool: JsonObject, { url, api_key, headers }: McpSettings): ToolInput {
  const { name, title, description = title, inputSchema, execution } = tool;
  if (typeof name !== 'string' || !isJsonObject(inputSchema))
    throw new Unsupported('It has no name or no inputSchema.');
  if (placeholdersIn(name).length > 0) throw new Unsupported('Its name reads as a placeholder.');
  if (isJsonObject(execution) && execution.taskSupport === 'required') {
    throw new Unsupported('It runs only as an MCP task, which Toolbus does not start.');
  }
  return {
    ...(typeof description === 'string' && { description }),
    parameters: inputSchema,
    target: { type: 'mcp', url, tool: name, ...(api_key && { api_key }), ...(headers && { headers }) },
  };
}
