import {
  CreateModelCall,
  GetVisibleCall,
  invalidField,
  LIMITS,
  ListAgentTools,
  ListVisibleTools,
} from '#contracts';
import { SEARCH_TOOL_NAME, SearchAgentTools } from '#contracts';
import type { AgentTools, Operation, PageOf, VisibleCall, VisibleTool } from '#contracts';
import { isJsonObject, type Json, type JsonObject, stringifyJson, textOf } from '#json';
import type { RawInput } from '../../requests/api-request';
import { RESOURCE_NOT_FOUND, RpcError } from './mcp-errors';
import {
  CALL_URI_PREFIX,
  contentsOf,
  errorResult,
  type RequestMeta,
  resultOf,
  type ToolResult,
} from './mcp-results';
import { CALL_TOOL_NAME, FOUND_TOOLS, SEARCH_TOOLS, toolOf } from './mcp-tools';

const IDEMPOTENCY_KEY = 'toolbus/idempotency-key';

export interface McpRequest {
  /** Throws an `RpcError`. */
  perform<T>(operation: Operation, readInput: () => RawInput, idempotencyKey?: string): Promise<T>;
  /** A call's arguments as they were sent. They are given only once, so that a waiting call does not keep them. */
  takeArguments(): Json | undefined;
  variables?: JsonObject;
  user?: string;
  agent?: string;
  /** It is of 2026-07-28 or later. */
  isStateless: boolean;
}

export async function listTools(request: McpRequest, cursor: string | undefined): Promise<object> {
  const { agent, variables, isStateless } = request;
  if (agent === undefined) {
    const query = { limit: LIMITS.pageSize, ...(cursor && { cursor }) };
    const page = await request.perform<PageOf<VisibleTool>>(ListVisibleTools, () => ({ query }));
    return {
      tools: page.data.map((tool) => toolOf(tool, isStateless)),
      nextCursor: page.next_cursor ?? undefined,
    };
  }
  assertNoCursor(cursor);
  const body = { agent, ...(variables && { variables }) };
  const { tools, searches } = await request.perform<AgentTools>(ListAgentTools, () => ({ body }));
  const listed = [...tools.filter(({ name }) => name !== CALL_TOOL_NAME), ...(searches ? SEARCH_TOOLS : [])];
  return { tools: listed.map((tool) => toolOf(tool, isStateless)) };
}

/** For a list that has one page. */
export function assertNoCursor(cursor: string | undefined): void {
  if (cursor) throw new RpcError(invalidField('cursor', 'is not one that this list has given; leave it out'));
}

export async function callTool(request: McpRequest, name: string, meta: RequestMeta): Promise<ToolResult> {
  const isOwn = request.agent !== undefined && (name === SEARCH_TOOL_NAME || name === CALL_TOOL_NAME);
  try {
    if (!isOwn)
      return await runTool(request, meta, () => ({ tool: name, arguments: request.takeArguments() }));
    if (name === SEARCH_TOOL_NAME) return await searchTools(request, meta);
    const call = await createCall(request, meta, () => unwrapped(request.takeArguments()));
    // The client has been shown no output schema under this name.
    return resultOf({ ...call, unmet_schema: undefined }, meta, request.isStateless);
  } catch (error) {
    // Returned as a tool result, so that the client's model learns why the call was not made.
    const forModel = isOwn ? ['budget_exceeded', 'invalid_request', 'not_found'] : ['budget_exceeded'];
    if (!(error instanceof RpcError) || !forModel.includes(error.refusal.code)) throw error;
    return errorResult(`The call was not made.\nError (${error.refusal.code}): ${error.message}`);
  }
}

export async function readCall(request: McpRequest, uri: string, meta: RequestMeta): Promise<object> {
  const { user } = request;
  const input = { params: { id: uri.replace(CALL_URI_PREFIX, '') }, query: user ? { user } : {} };
  try {
    return {
      contents: contentsOf(await request.perform<VisibleCall>(GetVisibleCall, () => input), uri, meta),
    };
  } catch (error) {
    if (!(error instanceof RpcError) || !['not_found', 'invalid_request'].includes(error.refusal.code))
      throw error;
    throw new RpcError(error.refusal, request.isStateless ? undefined : RESOURCE_NOT_FOUND, { uri });
  }
}

interface WantedCall {
  tool: Json;
  arguments: Json | undefined;
}

async function runTool(request: McpRequest, meta: RequestMeta, read: () => WantedCall): Promise<ToolResult> {
  return resultOf(await createCall(request, meta, read), meta, request.isStateless);
}

function createCall(request: McpRequest, meta: RequestMeta, read: () => WantedCall): Promise<VisibleCall> {
  const { variables, user, agent } = request;
  const readInput = (): RawInput => {
    const { tool, arguments: args } = read();
    const given = {
      ...(variables && { variables }),
      ...(user && { user }),
      ...(agent !== undefined && { agent }),
    };
    return { body: { tool, arguments: args ?? {}, ...given } };
  };
  const key = meta[IDEMPOTENCY_KEY];
  const idempotencyKey = key === undefined || key === null ? undefined : textOf(key as Json);
  return request.perform<VisibleCall>(CreateModelCall, readInput, idempotencyKey);
}

/** A misplaced argument is refused, since the tool might run without it. */
function unwrapped(given: Json | undefined): WantedCall {
  const { name, arguments: args, ...others } = isJsonObject(given) ? given : ({} as JsonObject);
  if (typeof name !== 'string')
    throw invalidField('name', `must be that of a tool which ${SEARCH_TOOL_NAME} gave`);
  if (Object.keys(others).length > 0)
    throw invalidField('arguments', "must hold all of the tool's arguments");
  return { tool: name, arguments: args };
}

async function searchTools(request: McpRequest, meta: RequestMeta): Promise<ToolResult> {
  const { agent, variables, isStateless } = request;
  const given = request.takeArguments();
  const { query, limit } = isJsonObject(given) ? given : ({} as JsonObject);
  const count =
    typeof limit === 'number' && limit >= 1
      ? Math.min(Math.floor(limit), FOUND_TOOLS.most)
      : FOUND_TOOLS.usual;
  const body = {
    agent,
    ...(variables && { variables }),
    query: typeof query === 'string' ? query : '',
    limit: count,
  };
  const { tools, searches } = await request.perform<AgentTools>(SearchAgentTools, () => ({ body }));
  // An agent without a search may have a tool of its own by that name.
  if (!searches) return runTool(request, meta, () => ({ tool: SEARCH_TOOL_NAME, arguments: given }));
  if (body.query.trim() === '') throw new RpcError(invalidField('query', 'must say what the tool should do'));
  const found = { tools: tools.map((tool) => toolOf(tool, isStateless)) };
  return {
    content: [{ type: 'text', text: stringifyJson(found) }],
    structuredContent: found,
    isError: false,
  };
}
