export { askMcpServer, KnownServers, type McpOutcome } from './ask-server';
export { callMcpTool, needsInput } from './call-tool';
export { mcpClientSdk } from './client-sdk';
export { mcpToolFault, mcpToolFields, mcpToolTags } from './listed-tool';
export { parameterHeaderFault, withoutParameterHeaders } from './parameter-headers';
export type { Ask } from './session';
export { mcpOutput, withoutAttachedFiles } from './tool-output';
