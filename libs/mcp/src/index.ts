export { type Ask, askMcpServer, type McpOutcome } from './ask-server';
export { mcpToolFault, mcpToolFields, mcpToolTags } from './listed-tool';
export { mcpOutput, withoutAttachedFiles } from './tool-output';
