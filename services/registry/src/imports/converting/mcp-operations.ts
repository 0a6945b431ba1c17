import type { McpSettings, ToolInput } from '#contracts';
import { isJsonObject, type Json, type JsonObject, parseStoredJson } from '#json';
import { mcpToolFault, mcpToolFields, mcpToolTags, parameterHeaderFault } from '#mcp';
import { placeholdersIn } from '#placeholders';
import { mendWholeSchema } from '../openapi/mend-schema';
import { type SourceOperation, Unsupported } from './source';

export function mcpOperations(text: string, settings: McpSettings): SourceOperation[] {
  return parseStoredJson<Json[]>(text).map((listed, index) => {
    const tool = isJsonObject(listed) ? listed : {};
    const name = typeof tool.name === 'string' ? tool.name : `tools[${index}]`;
    const toTool = (notes: string[]): ToolInput => toolOf(tool, settings, notes);
    return { operation: name, id: name, tags: mcpToolTags(tool), toTool };
  });
}

function toolOf(tool: JsonObject, { url, api_key, headers }: McpSettings, notes: string[]): ToolInput {
  const fault = mcpToolFault(tool);
  if (fault) throw new Unsupported(fault);
  const inputSchema = mendWholeSchema(tool.inputSchema as JsonObject, 'its inputSchema', (note) =>
    notes.push(note),
  );
  const headerFault = parameterHeaderFault(inputSchema);
  if (headerFault) throw new Unsupported(headerFault);
  const name = tool.name as string;
  if (placeholdersIn(name).length > 0) throw new Unsupported('Its name reads as a placeholder.');
  return {
    ...mcpToolFields({ ...tool, inputSchema }, notes),
    target: { type: 'mcp', url, tool: name, ...(api_key && { api_key }), ...(headers && { headers }) },
  };
}
