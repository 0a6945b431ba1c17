import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer as OldServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { ensureBuilt, fakeEndpoint } from '#testing';
import { object, string, useToolbus } from '../agents/stage';
import { useMcpClients } from '../apis/mcp-clients';
import { EVENTS, failing, giving, type Handler, text, useMcpServers } from './mcp-servers';

const stage = useToolbus(async () => (await ensureBuilt(), {}));
const { scripted } = useMcpServers();
const connect = useMcpClients();
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452ff00fe', 'hex');
const image = { type: 'image' as const, mimeType: 'image/png', data: PNG.toString('base64') };

async function callOn(url: string, fields: object = {}) {
  const { api } = await stage();
  await api.put('/v1/tools/t', {
    target: { type: 'mcp', url, tool: 'work' },
    retry: { backoff_ms: 0 },
    ...fields,
  });
  return api.post('/v1/calls', { tool: 't' });
}

test('an official server that speaks only 2026-07-28 imports whole, and gets its headers', async () => {
  const { api, using } = await stage();
  const serve = toNodeHandler(
    createMcpHandler(
      () => {
        const server = new McpServer({ name: 'charts', version: '1' });
        const definition = {
          title: 'Plot',
          inputSchema: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
          outputSchema: z.object({ region: z.string(), copy: z.string() }),
          annotations: { readOnlyHint: true, idempotentHint: true, openWorldHint: false },
          icons: [{ src: 'data:,' }],
          _meta: { fastmcp: { tags: ['charts'] } },
        };
        server.registerTool('plot', definition, ({ region }) => ({
          content: [image],
          structuredContent: { region, copy: image.data },
        }));
        return server;
      },
      { legacy: 'reject' },
    ),
  );
  const { url, requests } = await using(
    fakeEndpoint(({ body }, response) => serve(response.req, response, body)),
  );

  const report = await api.post('/v1/imports/mcp', { name: 'c', url });
  expect(report.tools[0].notes).toEqual([
    expect.stringContaining('idempotentHint'),
    expect.stringContaining('icons'),
  ]);
  const tool = await api.get('/v1/tools/c_plot');
  expect(tool).toMatchObject({
    annotations: { title: 'Plot', read_only: true, open_world: false },
    tags: expect.arrayContaining(['read-only', 'charts']),
    outputs: { schema: { required: ['region', 'copy'], additionalProperties: false } },
  });
  expect(tool.idempotent).toBeUndefined();

  const call = await api.post('/v1/calls', { tool: 'c_plot', arguments: { region: ' Zürich\r\n' } });
  expect(call.status).toBe('succeeded');
  const { file } = call.output._files[0];
  expect(call.output).toEqual({ region: ' Zürich\r\n', copy: file.id, _files: [{ file }] });
  const stored = await fetch(`${api.url}/v1/files/${file.id}/content`, {
    headers: { authorization: `Bearer ${api.apiKey}` },
  });
  expect(Buffer.from(await stored.arrayBuffer())).toEqual(PNG);
  expect(requests.at(-1)!.body.params._meta.traceparent).toContain(call.trace_id);

  await api.put('/v1/tools/c_plot', { ...tool, parameters: object({ region: string }) });
  const stale = await api.post('/v1/calls', { tool: 'c_plot', arguments: { region: 'eu' } });
  expect([stale.attempts.length, stale.error.message]).toEqual([
    1,
    expect.stringContaining('refresh its import'),
  ]);
});

test('an official server on the SSE transport imports and runs, with the key on every request', async () => {
  const { api, using } = await stage();
  const transports = new Map<string, SSEServerTransport>();
  const endpoint = await using(
    fakeEndpoint(async ({ method, body }, response) => {
      if (method === 'GET') {
        const server = new OldServer({ name: 'old', version: '1' });
        server.registerTool('hours', {}, () => ({ content: [{ type: 'text', text: 'Nine' }] }));
        const transport = new SSEServerTransport('/messages', response);
        transports.set(transport.sessionId, transport);
        return server.connect(transport);
      }
      const transport = transports.get(response.req.url!.split('sessionId=')[1]);
      return transport ? transport.handlePostMessage(response.req, response, body) : { status: 404 };
    }),
  );
  await api.put('/v1/secrets/OLD', { value: 'old-key' });
  await api.post('/v1/imports/mcp', { name: 'old', url: `${endpoint.url}/sse`, api_key: '{secrets.OLD}' });
  expect((await api.post('/v1/calls', { tool: 'old_hours' })).output).toBe('Nine');
  expect(new Set(endpoint.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(['Bearer old-key']),
  );
});

test("an SSE server's endpoint at another origin gets nothing", async () => {
  const other = await (await stage()).using(fakeEndpoint());
  const GET: Handler = (_, response) =>
    void response.writeHead(200, EVENTS).write(`event: endpoint\ndata: ${other.url}/messages\n\n`);
  const call = await callOn((await scripted({ GET }, 'sse')).url);
  expect([call.status, call.error.code, other.requests.length]).toEqual(['failed', 'bad_reply', 0]);
});

test("an SSE server's 401 is reported, and not the 405 that came before it", async () => {
  const { url } = await scripted({ GET: () => ({ status: 401 }) }, 'sse');
  expect((await callOn(url)).error.message).toContain('401');
});

test.each<[string, Handler]>([
  ['an error', failing(-32601)],
  ['500', () => ({ status: 500 })],
  ['401', () => ({ status: 401 })],
  ['403', () => ({ status: 403 })],
  ['202', () => ({ status: 202 })],
  ['a page', () => ({ body: '<html>' })],
  ['an empty result', giving({})],
  ['a lost connection', () => ({ drop: true })],
  ['silence', () => undefined],
])('an older server that meets the probe with %s still works', async (_, probed) => {
  const server = await scripted({
    'server/discover': probed,
    'tools/call': giving({ content: [text('ok')] }),
  });
  const call = await callOn(server.url, { timeout_ms: 4000 });
  expect([call.output, server.calls().length]).toEqual(['ok', 1]);
});

test("a new server's outage during the probe is tried again, and a version that we lack is not", async () => {
  const down = await scripted({ 'server/discover': () => ({ status: 502 }) }, 'stateless');
  const waited = await callOn(down.url);
  expect([waited.status, waited.attempts.length, down.calls().length]).toEqual(['failed', 3, 0]);

  const newer = await scripted(
    { 'server/discover': failing(-32022, 400, { supported: ['2099-01-01'] }) },
    'stateless',
  );
  const refused = await callOn(newer.url);
  expect([refused.attempts.length, refused.error.message]).toEqual([
    1,
    expect.stringContaining('no version'),
  ]);
});

describe('a call that a new server may have read is not sent again in an older form', () => {
  const ok = giving({ content: [text('ok')] });
  const answering = (status: number) => () => ({ status });

  test.each<[string, Handler, Handler | undefined, string]>([
    ['404, and the probe 500', answering(404), answering(500), 'failed'],
    ['400, and the probe is dropped', answering(400), () => ({ drop: true }), 'failed'],
    ['an error that only a new server gives', failing(-32021, 400), undefined, 'failed'],
    ['405 after a redirect', () => ({ status: 303, headers: { location: '/done' } }), undefined, 'unknown'],
  ])('when it gets %s', async (_, answer, probed, status) => {
    const handlers: Record<string, Handler> = { 'tools/call': ok };
    const server = await scripted(handlers, 'stateless');
    await callOn(server.url);
    handlers['tools/call'] = (...args) => {
      server.become('streamable');
      Object.assign(handlers, { 'tools/call': ok, 'server/discover': probed });
      return answer(...args);
    };
    expect([(await callOn(server.url)).status, server.calls().length]).toEqual([status, 2]);
  });
});

test("a result that a server's own check accepts is not failed for a format, or for a file's id", async () => {
  const outputSchema = object({
    at: { ...string, format: 'date-time' },
    copy: { ...string, contentEncoding: 'base64', pattern: '^[A-Za-z0-9+/=]*$' },
  });
  // Pydantic writes a time without a zone like this.
  const structuredContent = { at: '2026-03-01T09:30:00', copy: image.data };
  const { url } = await scripted({
    'tools/list': giving({ tools: [{ name: 't', inputSchema: object({}), outputSchema }] }),
    'tools/call': giving({ content: [image], structuredContent }),
  });
  const { api } = await stage();
  const { tools } = await api.post('/v1/imports/mcp', { name: 's', url });
  expect((await api.post('/v1/calls', { tool: 's_t' })).status).toBe('succeeded');
  expect(tools[0].notes).toEqual([expect.stringContaining('format'), expect.stringContaining('Base64')]);
});

test('a hidden path reaches into a structured list that comes with a file', async () => {
  const result = { content: [image], structuredContent: [{ sku: 'a', cost: 'secret' }] };
  const { url } = await scripted({ 'tools/call': giving(result) }, 'stateless');
  const schema = { type: 'array', items: object({ sku: string, cost: string }, ['sku']) };
  const { api } = await stage();
  await api.put('/v1/tools/t', {
    target: { type: 'mcp', url, tool: 'work' },
    outputs: { schema, hidden: ['cost'] },
  });
  const shown = await (await connect('2026-07-28', api)).callTool({ name: 't' });
  expect(JSON.stringify(shown)).not.toContain('secret');
  expect([shown.structuredContent, shown.content[1]]).toEqual([[{ sku: 'a' }], image]);
});

describe('input_required', () => {
  const later = giving({ resultType: 'input_required', requestState: 'half done' });
  const serverThat = (goesOn: Handler) =>
    scripted(
      {
        'tools/call': (request, response) =>
          (request.body.params.requestState ? goesOn : later)(request, response),
      },
      'stateless',
    );

  test('with only a state is continued, within one attempt', async () => {
    const server = await serverThat(giving({ content: [text('ok')] }));
    const call = await callOn(server.url);
    const [first, second] = server.calls().map(({ body }) => body);
    expect([call.output, call.attempts.length, second.params.requestState]).toEqual(['ok', 1, 'half done']);
    expect(second.id).not.toBe(first.id);
  });

  test.each<[string, Handler, number]>([
    ['429', () => ({ status: 429 }), 2],
    ['400', () => ({ status: 400 }), 2],
    ['no end', later, 10],
  ])('and then %s is unknown, and never begun again', async (_, goesOn, sent) => {
    const server = await serverThat(goesOn);
    expect([(await callOn(server.url)).status, server.calls().length]).toEqual(['unknown', sent]);
  });

  test('with a question fails, and says what was asked', async () => {
    const inputRequests = { sure: { method: 'elicitation/create', params: { message: 'Really?' } } };
    const server = await scripted(
      { 'tools/call': giving({ resultType: 'input_required', inputRequests }) },
      'stateless',
    );
    expect(await callOn(server.url, { idempotent: true })).toMatchObject({
      status: 'failed',
      error: { code: 'input_required' },
      output: inputRequests,
    });
    expect(server.calls()).toHaveLength(1);
  });
});

test('an import skips a faulty x-mcp-header, notes a faulty outputSchema, and guards by its tags', async () => {
  const tools = [
    { name: 'header', inputSchema: object({ a: { type: 'number', 'x-mcp-header': 'A' } }) },
    { name: 'wipe', inputSchema: object({}), outputSchema: { $ref: 'other.json' } },
    { name: 'read', inputSchema: object({}), annotations: { readOnlyHint: true } },
  ];
  const { url } = await scripted({ 'tools/list': giving({ tools }) }, 'stateless');
  const { api } = await stage();
  const rules = [{ match: 'tag:destructive', approval: true }];
  const report = await api.post('/v1/imports/mcp', { name: 's', url, rules });
  expect(report.skipped).toMatchObject([{ id: 'header', reason: expect.stringContaining('x-mcp-header') }]);
  expect(report.tools.find(({ id }: any) => id === 'wipe').notes).toEqual([
    expect.stringContaining('outputSchema is left out'),
  ]);
  expect([
    (await api.get('/v1/tools/s_wipe')).approval,
    (await api.get('/v1/tools/s_read')).approval,
  ]).toEqual([true, undefined]);
});

test("an import mends a schema's slips, and says so", async () => {
  const properties = { id: { type: 'String', required: true }, bytes: { ...string, format: 'binary' } };
  const { url } = await scripted({
    'tools/list': giving({ tools: [{ name: 't', inputSchema: { properties } }] }),
  });
  const { api } = await stage();
  expect((await api.post('/v1/imports/mcp', { name: 's', url })).tools[0].notes).toHaveLength(3);
  expect((await api.get('/v1/tools/s_t')).parameters).toEqual(object({ id: string, bytes: string }, ['id']));
});
