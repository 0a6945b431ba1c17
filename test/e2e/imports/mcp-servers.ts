import type { ServerResponse } from 'node:http';
import { type Json, stringifyJson } from '#json';
import { type EndpointAnswer, fakeEndpoint, type FakeEndpoint } from '#testing';

export type Handler = Extract<EndpointAnswer, (...args: any[]) => unknown>;
export const DIALECTS = ['stateless', 'streamable', 'sse'] as const;
type Dialect = (typeof DIALECTS)[number];

export const EVENTS = { 'content-type': 'text/event-stream' };
export const message = (id: Json, fields: object) => ({ jsonrpc: '2.0', id, ...fields });
export const text = (value: string) => ({ type: 'text', text: value });
export const giving =
  (result: object): Handler =>
  ({ body }) => ({ body: message(body.id, { result }) });
export const failing =
  (code: number, status = 200, data?: object): Handler =>
  ({ body }) => ({ status, body: message(body.id, { error: { code, message: 'No', data } }) });

const capabilities = { tools: {} };
const GREETING = { protocolVersion: '2025-06-18', capabilities, serverInfo: { name: 'fake', version: '1' } };
const DISCOVERY = {
  resultType: 'complete',
  supportedVersions: ['2026-07-28'],
  capabilities,
  ttlMs: 0,
  cacheScope: 'private',
};

/** Servers that are written by hand, so that they can misbehave. Each ends with the test. */
export function useMcpServers() {
  const servers: FakeEndpoint[] = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.stop())));
  let count = 0;

  /** A handler is named after a JSON-RPC method or an HTTP one. */
  async function scripted(handlers: Record<string, Handler>, dialect: Dialect = 'streamable') {
    const streams: ServerResponse[] = [];
    const handlerOf = ({ body, method }: any): Handler | undefined => handlers[body?.method ?? method];
    const dialects: Record<Dialect, Handler> = {
      stateless(request, response) {
        if (request.method !== 'POST') return { status: 405 };
        if (!request.headers['mcp-method'])
          return failing(-32022, 400, { supported: ['2026-07-28'] })(request, response);
        return (handlerOf(request) ?? giving(DISCOVERY))(request, response);
      },
      streamable(request, response) {
        const { body, headers } = request;
        if (body?.method === 'initialize' && !handlers.initialize)
          return { headers: { 'mcp-session-id': 's1' }, body: message(body.id, { result: GREETING }) };
        if (request.method === 'GET' && !handlers.GET) return { status: 405 };
        const opens =
          body?.method === 'initialize' || (body?.method === 'server/discover' && handlerOf(request));
        if (!opens && !headers['mcp-session-id']) return { status: 400, body: 'No session' };
        const handler = handlerOf(request);
        return handler ? handler(request, response) : { status: 202 };
      },
      async sse(request, response) {
        if (request.method === 'GET') {
          if (handlers.GET) return handlers.GET(request, response);
          response
            .writeHead(200, EVENTS)
            .write(`event: endpoint\ndata: /messages/${streams.push(response) - 1}\n\n`);
          return undefined;
        }
        const stream = streams[Number(/^\/messages\/(\d+)/.exec(request.path)?.[1])];
        if (!stream) return { status: 405 };
        if (request.body.id === undefined) return { status: 202 };
        const answer: any = await (handlerOf(request) ?? giving(GREETING))(request, response);
        if (!answer?.body) return answer;
        if (typeof answer.body === 'string') stream.end(answer.body);
        else stream.write(`event: message\ndata: ${stringifyJson(answer.body)}\n\n`);
        return { status: 202, body: 'Accepted' };
      },
    };
    const server = await fakeEndpoint((request, response) => dialects[dialect](request, response));
    servers.push(server);
    const sent = (method: string) => server.requests.filter(({ body }) => body?.method === method);
    return {
      ...server,
      // A port may be used again, and Toolbus remembers each URL's dialect.
      url: `${server.url}/${count++}`,
      sent,
      calls: () => sent('tools/call'),
      become: (next: Dialect) => (dialect = next),
    };
  }
  return { servers, scripted };
}
