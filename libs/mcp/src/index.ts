export { type Ask, askMcpServer, type McpOutcome } from './ask-server';
