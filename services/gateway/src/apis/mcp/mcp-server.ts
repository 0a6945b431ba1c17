import { createMcpHandler, isLegacyRequest, Server, specTypeSchemas } from '@modelcontextprotocol/server';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { invalidField } from '#contracts';
import { isJsonObject, type JsonObject, parseStoredJson, stringifyJson } from '#json';
import { RpcError } from './mcp-errors';
import { assertNoCursor, callTool, listTools, type McpRequest, readCall } from './mcp-methods';
import { CALL_URI_PREFIX } from './mcp-results';

const CALL_TEMPLATE = {
  name: 'call',
  uriTemplate: `${CALL_URI_PREFIX}{id}`,
  description: 'The outcome of a call, such as one that awaited approval',
  mimeType: 'text/plain',
};
const REQUEST_TYPES = new Map([
  ['initialize', 'InitializeRequest'],
  ['tools/list', 'ListToolsRequest'],
  ['tools/call', 'CallToolRequest'],
  ['resources/list', 'ListResourcesRequest'],
  ['resources/templates/list', 'ListResourceTemplatesRequest'],
  ['resources/read', 'ReadResourceRequest'],
] as const);
/** With these the SDK refuses parameters, quoting its validator's whole report. */
const VALIDATION_CODES: unknown[] = [-32700, -32600, -32602, -32603];

export interface McpReply {
  status: number;
  /** Set for a body that is not JSON. */
  type?: string;
  body?: object | string;
}

/** What a handler gave. The SDK would round its big integers and copy its files, so it gets an empty result. */
interface Outcome {
  result?: object;
  error?: RpcError;
}

/** Serves one message with a server of its own, so that nothing is kept between requests. */
export async function serveMessage(
  http: Request,
  message: JsonObject,
  given: Omit<McpRequest, 'isStateless'>,
): Promise<McpReply> {
  const outcome: Outcome = {};
  const isStateless = !(await isLegacyRequest(http, message));
  const newServer = (): Server => serverFor({ ...given, isStateless }, outcome);
  const response = isStateless
    ? await createMcpHandler(newServer, { legacy: 'reject' }).fetch(http, { parsedBody: message })
    : await serveOlderVersion(newServer(), http, message);

  const { status } = response;
  const type = response.headers.get('content-type') ?? undefined;
  // The only stream is that of `subscriptions/listen`, which ends at once, as there is nothing to listen to.
  const text = await response.text();
  if (!type?.startsWith('application/json')) return { status, type, body: text || undefined };
  const reply = parseStoredJson<JsonObject>(text);
  if (isJsonObject(reply.result))
    return { status, body: { ...reply, result: completed(reply.result, outcome) } };
  const error = outcome.error ?? clearer(reply.error as JsonObject, message);
  return { status, body: error ? error.responseTo(message.id) : reply };
}

function serverFor(request: McpRequest, outcome: Outcome): Server {
  const capabilities = { tools: {}, resources: {} };
  const server = new Server({ name: 'toolbus', version: '1' }, { capabilities });
  const keep = async <T>(empty: T, work: () => object | Promise<object>): Promise<T> => {
    try {
      outcome.result = await work();
      return empty;
    } catch (error) {
      if (error instanceof RpcError) outcome.error = error;
      throw error;
    }
  };
  server.setRequestHandler('tools/list', ({ params }) =>
    keep({ tools: [] }, () => listTools(request, params?.cursor)),
  );
  server.setRequestHandler('tools/call', ({ params }) =>
    keep({ content: [] }, () => callTool(request, params.name, params._meta ?? {})),
  );
  server.setRequestHandler('resources/read', ({ params }) =>
    keep({ contents: [] }, () => readCall(request, params.uri, params._meta ?? {})),
  );
  server.setRequestHandler('resources/list', ({ params }) => {
    assertNoCursor(params?.cursor);
    return { resources: [] };
  });
  server.setRequestHandler('resources/templates/list', ({ params }) => {
    assertNoCursor(params?.cursor);
    return { resourceTemplates: [CALL_TEMPLATE] };
  });
  return server;
}

/** The SDK's own fallback answers with a stream, where released clients have had plain JSON. */
async function serveOlderVersion(server: Server, http: Request, message: JsonObject): Promise<Response> {
  const options = { sessionIdGenerator: undefined, enableJsonResponse: true };
  const transport = new WebStandardStreamableHTTPServerTransport(options);
  await server.connect(transport);
  return transport.handleRequest(http, { parsedBody: message }).finally(() => server.close());
}

/** The handler's result, with the fields that the SDK adds for the request's version. */
function completed(stamped: JsonObject, { result = {} }: Outcome): object {
  const { _meta } = result as { _meta?: object };
  return { ...stamped, ...result, ...(_meta && { _meta: { ...(stamped._meta as JsonObject), ..._meta } }) };
}

/** Names the first parameter that is at fault, if one is. */
function clearer({ code }: JsonObject, message: JsonObject): RpcError | undefined {
  const type = REQUEST_TYPES.get(message.method as never);
  if (!type || !VALIDATION_CODES.includes(code)) return undefined;
  const [issue] =
    specTypeSchemas[type]['~standard'].validate(JSON.parse(stringifyJson(message))).issues ?? [];
  const field = issue?.path?.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  if (!issue || !field) return undefined;
  return new RpcError(invalidField(field, `is not valid: ${issue.message.replace(/^Invalid input: /, '')}`));
}
