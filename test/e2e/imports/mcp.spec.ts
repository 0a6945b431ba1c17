import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { parseJson, stringifyJson } from '#json';
import { ensureBuilt, fakeEndpoint, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { DIALECTS, EVENTS, failing, giving, type Handler, message, text, useMcpServers } from './mcp-servers';

const stage = useToolbus(async () => (await ensureBuilt(), {}));
const { servers, scripted } = useMcpServers();

async function callOn(url: string, fields: object = {}, args: unknown = {}) {
  const { api } = await stage();
  await api.put('/v1/tools/t', {
    target: { type: 'mcp', url, tool: 'work' },
    retry: { backoff_ms: 0 },
    ...fields,
  });
  return api.post('/v1/calls', { tool: 't', arguments: args });
}

test("the tools of a server on the official SDK import and run in a model's turn", async () => {
  const endpoint = await fakeEndpoint(async ({ body }, response) => {
    const server = new McpServer({ name: 'clinic', version: '1' });
    server.registerTool('hours', { description: 'Opening hours' }, () => ({
      content: [{ type: 'text', text: '{"opens":9,"alarm_code":"4711"}' }],
    }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(response.req, response, body);
  });
  servers.push(endpoint);
  const { api, agent, turn } = await stage();
  await api.put('/v1/secrets/CLINIC', { value: 'clinic-key' });
  await api.post('/v1/imports/mcp', { name: 'clinic', url: endpoint.url, api_key: '{secrets.CLINIC}' });
  const model = await agent({ tools: [{ name: 'clinic_hours', outputs: { hidden: ['alarm_code'] } }] }, [
    calling('clinic_hours'),
    'At nine',
  ]);

  const done = await turn();
  expect(done).toMatchObject({ output: 'At nine', calls: [{ output: { opens: 9, alarm_code: '4711' } }] });
  expect(model.requests[1].messages.at(-1).content).toBe('{"opens":9}');
  expect(new Set(endpoint.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(['Bearer clinic-key']),
  );
  const { body, headers } = endpoint.requests.at(-1)!;
  expect([body.params._meta.traceparent, headers['idempotency-key']]).toEqual([
    expect.stringContaining(done.trace_id),
    done.calls[0].id,
  ]);
});

test('an import reads every page, explains what it skips, distrusts hints, and keeps an approval on refresh', async () => {
  let pay = {
    name: 'pay/now',
    inputSchema: object({ to: string }),
    annotations: { idempotentHint: true, readOnlyHint: true },
  };
  const unusable = [
    { name: 'broken', inputSchema: object({ a: { $ref: 'other.json' } }) },
    { name: 'slow', inputSchema: object({}), execution: { taskSupport: 'required' } },
    { name: '{secrets.KEY}', inputSchema: object({}) },
  ];
  const server = await scripted({
    'tools/list': (request, response) =>
      giving(request.body.params.cursor ? { tools: [pay] } : { tools: unusable, nextCursor: '2' })(
        request,
        response,
      ),
    'tools/call': () => ({ drop: true }),
  });
  const { api } = await stage();
  const report = await api.post('/v1/imports/mcp', { name: 'bank', url: server.url });
  expect(report.skipped.map(({ reason }: any) => reason)).toEqual(
    ['points outside', 'MCP task', 'placeholder'].map((words) => expect.stringContaining(words)),
  );
  expect(await api.post('/v1/calls', { tool: 'bank_pay_now', arguments: {} })).toMatchObject({
    status: 'unknown',
  });
  expect(server.calls().map(({ body }) => body.params.name)).toEqual(['pay/now']);

  await api.put('/v1/tools/bank_pay_now', { ...(await api.get('/v1/tools/bank_pay_now')), approval: true });
  pay = { ...pay, inputSchema: object({ to: string, memo: string }) };
  expect((await api.post('/v1/imports/bank/refresh', {})).tools).toMatchObject([
    { action: 'updated', version: 3 },
  ]);
  expect(await api.post('/v1/calls', { tool: 'bank_pay_now', arguments: { memo: 'x' } })).toMatchObject({
    status: 'awaiting_approval',
  });
});

test('a list that never ends and a server that refuses are reported', async () => {
  const { api } = await stage();
  const attempt = async (handlers: Record<string, Handler>) =>
    api.send('POST', '/v1/imports/mcp', { name: 'x', url: (await scripted(handlers)).url });
  expect((await attempt({ 'tools/list': giving({ tools: [], nextCursor: 'again' }) })).status).toBe(413);
  expect((await attempt({ initialize: () => ({ status: 401 }) })).body.detail).toContain('answered 401');
  expect((await attempt({ initialize: () => ({ body: '<html>' }) })).status).toBe(400);
});

test('a stream may stay open after its result, and the session is ended', async () => {
  const server = await scripted({
    'tools/call': ({ body }, response) => {
      const answer = message(body.id, { result: { content: [text('done')] } });
      response.writeHead(200, EVENTS).write(`data: ${stringifyJson(answer)}\n\n`);
    },
  });
  expect((await callOn(server.url)).output).toBe('done');
  const farewell = await until('the end', () => server.requests.find(({ method }) => method === 'DELETE'));
  expect(farewell.headers['mcp-session-id']).toBe('s1');
});

test('a reply that the server makes resumable is resumed, and the tool is not called again', async () => {
  const server: any = await scripted({
    'tools/call': () => ({ headers: EVENTS, body: 'id: e1\nretry: 1\ndata: \n\n' }),
    GET: () => ({
      headers: EVENTS,
      body: `data: ${stringifyJson(message(server.calls()[0].body.id, { result: { content: [text('late')] } }))}\n\n`,
    }),
  });
  expect([(await callOn(server.url)).output, server.calls().length]).toEqual(['late', 1]);
});

test.each([
  [[], null],
  [[text('a'), text('b')], 'a\nb'],
  [
    [text('A chart'), { type: 'image', mimeType: 'image/png', data: 'AAAA' }],
    ['A chart', { file: { id: expect.any(String), media_type: 'image/png', size: 3 } }],
  ],
])('the content %j becomes %j', async (content, output) => {
  expect((await callOn((await scripted({ 'tools/call': giving({ content }) })).url)).output).toEqual(output);
});

describe.each(DIALECTS)('a server that is %s', (dialect) => {
  test.each<[string, Handler, string, string, number, number]>([
    ['isError', giving({ isError: true, content: [text('No')] }), 'failed', 'tool_error', 1, 1],
    ['invalid parameters', failing(-32602), 'failed', 'mcp_error', 1, 1],
    ['an internal error', failing(-32603), 'failed', 'mcp_error', 1, 3],
    ['400', () => ({ status: 400 }), 'failed', 'http_error', 1, 1],
    ['404', () => ({ status: 404 }), 'failed', 'http_error', 1, 1],
    ['429', () => ({ status: 429 }), 'failed', 'http_error', 3, 3],
    ['502', () => ({ status: 502 }), 'unknown', 'http_error', 1, 3],
    ['a lost connection', () => ({ drop: true }), 'unknown', 'connection_lost', 1, 3],
    [
      'a stream with no result',
      () => ({ headers: EVENTS, body: ': hello\n\n' }),
      'unknown',
      'connection_lost',
      1,
      3,
    ],
    ['too long a reply', giving({ content: [text('x'.repeat(5_000_000))] }), 'unknown', 'bad_reply', 1, 3],
  ])('follows the retry table on %s', async (_, handler, status, code, plain, idempotent) => {
    const server = await scripted({ 'tools/call': handler }, dialect);
    expect(await callOn(server.url)).toMatchObject({ status, error: { code } });
    expect(server.calls()).toHaveLength(plain);
    // Now its dialect is known.
    expect(await callOn(server.url, { idempotent: true })).toMatchObject({ status, error: { code } });
    expect(server.calls()).toHaveLength(plain + idempotent);
  });

  test('gives exact arguments and results, and is probed only once', async () => {
    const exact = '{"b":7300000000000000123,"10":"\\u0000"}';
    const server = await scripted(
      {
        'tools/call': (request, response) =>
          giving({ content: [], structuredContent: request.body.params.arguments })(request, response),
      },
      dialect,
    );
    for (let count = 0; count < 3; count++)
      expect(stringifyJson((await callOn(server.url, {}, parseJson(exact))).output)).toBe(exact);
    expect([server.sent('server/discover').length, server.calls().length]).toEqual([1, 3]);
    expect(server.sent('initialize').length > 0).toBe(dialect !== 'stateless');
  });

  test('leaves a call that times out unknown, and is told to stop', async () => {
    let isClosed = false;
    const server = await scripted(
      { 'tools/call': (_, response) => void response.on('close', () => (isClosed = true)) },
      dialect,
    );
    const call = await callOn(server.url, { timeout_ms: 2000, retry: { max_attempts: 20, backoff_ms: 0 } });
    expect([call.status, call.error.code, server.calls().length]).toEqual(['unknown', 'timeout', 1]);
    await until('the connection to close', () => isClosed);
    if (dialect !== 'streamable') return;
    const cancelled = await until('the cancellation', () => server.sent('notifications/cancelled')[0]);
    expect(cancelled.body.params.requestId).toBe(server.calls()[0].body.id);
  });

  test.each(DIALECTS.filter((other) => other !== dialect))(
    'runs each call once when it becomes %s',
    async (next) => {
      let runs = 0;
      const server = await scripted(
        { 'tools/call': (...args) => giving({ content: [text(`${++runs}`)] })(...args) },
        dialect,
      );
      expect((await callOn(server.url)).output).toBe(1);
      server.become(next);
      const call = await callOn(server.url);
      expect([call.output, call.attempts.length, runs]).toEqual([2, dialect === 'stateless' ? 2 : 1, 2]);
    },
  );
});

test('a session that does not open has run nothing, so it is tried again and never unknown', async () => {
  const server = await scripted({ initialize: () => ({ drop: true }) });
  const call = await callOn(server.url);
  expect([call.status, call.attempts.length]).toEqual(['failed', 3]);
});
