import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import {
  CreateModelCall,
  descriptionWithExamples,
  GetVisibleCall,
  LIMITS,
  ListVisibleTools,
  type Operation,
  type PageOf,
  type VisibleCall,
  type VisibleTool,
} from '#contracts';
import { isJsonObject, type Json, type JsonObject, mapValues, mergeObjects, textOf } from '#json';
import type { RawInput } from '../../requests/api-request';
import { accountsOf, connectUrlsOf } from '../awaited-connections';
import { RESOURCE_NOT_FOUND, RpcError } from './mcp-errors';

const IDEMPOTENCY_KEY = 'toolbus/idempotency-key';
const WANTS_CONNECT_URLS = 'toolbus/connect-urls';
const CALL_URI_PREFIX = 'toolbus://calls/';
const CALL_TEMPLATE = {
  name: 'call',
  uriTemplate: `${CALL_URI_PREFIX}{id}`,
  description: 'The outcome of a call, such as one that awaited approval',
  mimeType: 'text/plain',
};
// Each server would otherwise set up an Ajv of its own.
const jsonSchemaValidator = new AjvJsonSchemaValidator();

interface McpRequest {
  /** Throws an `RpcError`. */
  perform<T>(operation: Operation, readInput: () => RawInput, idempotencyKey?: string): Promise<T>;
  /** A call's arguments as they were sent. They are given only once, so that a waiting call does not keep them. */
  takeArguments(): Json | undefined;
  variables?: JsonObject;
  user?: string;
}

/** A request's `_meta`, which the client's application writes, and never its model. */
type RequestMeta = Record<string, unknown>;

/** A server for one message, so that nothing is kept between requests. */
export function serverFor(request: McpRequest): Server {
  const capabilities = { tools: {}, resources: {} };
  const server = new Server({ name: 'toolbus', version: '1' }, { capabilities, jsonSchemaValidator });

  server.setRequestHandler(ListToolsRequestSchema, async ({ params: { cursor } = {} }) => {
    const query = { limit: LIMITS.pageSize, ...(cursor && { cursor }) };
    const page = await request.perform<PageOf<VisibleTool>>(ListVisibleTools, () => ({ query }));
    return { tools: page.data.map(toolOf), nextCursor: page.next_cursor ?? undefined };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }) =>
    callTool(request, params.name, params._meta ?? {}),
  );
  server.setRequestHandler(ListResourcesRequestSchema, () => ({ resources: [] }));
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: [CALL_TEMPLATE],
  }));
  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri, _meta = {} } }) => {
    const call = await readCall(request, uri.replace(CALL_URI_PREFIX, ''));
    return {
      contents: [
        { uri, mimeType: CALL_TEMPLATE.mimeType, text: textOfCall(call), _meta: metaOf(call, _meta) },
      ],
    };
  });
  return server;
}

async function callTool(request: McpRequest, tool: string, meta: RequestMeta): Promise<CallToolResult> {
  const { variables, user, takeArguments } = request;
  const readInput = (): RawInput => ({
    body: { tool, arguments: takeArguments() ?? {}, ...(variables && { variables }), ...(user && { user }) },
  });
  const key = meta[IDEMPOTENCY_KEY];
  const idempotencyKey = key === undefined || key === null ? undefined : textOf(key as Json);
  try {
    return resultOf(await request.perform<VisibleCall>(CreateModelCall, readInput, idempotencyKey), meta);
  } catch (error) {
    // Returned as a tool result, so that the client's model learns why the call was not made.
    if (!(error instanceof RpcError) || error.refusal.code !== 'budget_exceeded') throw error;
    const text = `The call was not made.\nError (budget_exceeded): ${error.message}`;
    return { content: [{ type: 'text', text }], isError: true };
  }
}

async function readCall(request: McpRequest, id: string): Promise<VisibleCall> {
  const { user } = request;
  try {
    return await request.perform<VisibleCall>(GetVisibleCall, () => ({
      params: { id },
      query: user ? { user } : {},
    }));
  } catch (error) {
    const isMissing = error instanceof RpcError && error.refusal.code === 'not_found';
    throw isMissing ? new RpcError(error.refusal, RESOURCE_NOT_FOUND) : error;
  }
}

/** MCP has no field for examples, and every client passes the description on to its model. */
function toolOf({ name, description, parameters, examples, idempotent }: VisibleTool): Tool {
  const annotations = idempotent === undefined ? undefined : { idempotentHint: idempotent };
  return {
    name,
    description: descriptionWithExamples(description, examples),
    inputSchema: inputSchemaOf(parameters) as Tool['inputSchema'],
    annotations,
  };
}

/** The official client refuses the whole list if one schema lacks `type`, or has `true` or `false` for a property. */
function inputSchemaOf(parameters: JsonObject): JsonObject {
  const { properties = null } = parameters;
  const asObject = (schema: Json): Json => (schema === true ? {} : schema || { not: {} });
  return mergeObjects(parameters, {
    type: 'object',
    properties: isJsonObject(properties) ? mapValues(properties, asObject) : {},
  });
}

/** A call that is still open is an error too, so that no client takes it for done. */
function resultOf(call: VisibleCall, meta: RequestMeta): CallToolResult {
  return {
    content: [{ type: 'text', text: textOfCall(call) }],
    isError: call.status !== 'succeeded' && call.status !== 'dry_run',
    _meta: metaOf(call, meta),
  };
}

/** Some clients show a result's `_meta` to their model, so the links go only to an application that asks for them. */
function metaOf({ text, connections, ...details }: VisibleCall, asked: RequestMeta): Record<string, unknown> {
  const connect_urls = asked[WANTS_CONNECT_URLS] === true ? connectUrlsOf(connections) : undefined;
  return { 'toolbus/call': { ...details, connect_urls } };
}

function textOfCall(call: VisibleCall): string {
  return (
    call.text ??
    `The call has no result yet: it ${stateOf(call)}. Do not call it again. The resource ${CALL_URI_PREFIX}${call.id} will hold its outcome.`
  );
}

function stateOf({ awaiting_approval, awaiting_connection, connections }: VisibleCall): string {
  if (awaiting_approval.length > 0) return 'awaits approval, and will run by itself once a person gives it';
  if (awaiting_connection.length === 0) return 'is still running';
  return `waits for the user to connect ${accountsOf(connections)}, and will run by itself once they have`;
}
