import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { LIMITS } from '#contracts';
import { until } from '#testing';
import { object, string, useToolbus } from '../agents/stage';

const begin = useToolbus({ env: { TOOLBUS_MCP_ORIGINS: 'https://app.example/' } });
const clients: Client[] = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

const hiding = {
  parameters: object({ city: string, region: { enum: ['eu-secret'] } }, ['city', 'region']),
  inputs: { region: { default: '{vars.region}', visible: false } },
  outputs: { hidden: ['cost'] },
};

async function stage(tenant?: object) {
  const staged = await begin(tenant);
  const connect = async (headers: object = {}): Promise<any> => {
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${staged.api.apiKey}`, ...headers } };
    clients.push(client);
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${staged.toolbus.url}/mcp`), { requestInit }),
    );
    return client;
  };
  const post = (body: unknown, headers = {}) =>
    staged.api.send('POST', '/mcp', body, { accept: 'application/json, text/event-stream', ...headers });
  return { ...staged, connect, post };
}

const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
const withRegion = (region: string) => ({ 'Toolbus-Variables': JSON.stringify({ region }) });

test('the official client lists and calls a tool with a key that can only run', async () => {
  const { tool, connect, api } = await stage();
  const weather = await tool(
    'get.weather',
    { ...hiding, description: 'Weather' },
    { body: { degrees: 12, cost: 'secret' } },
  );
  await tool('odd', { parameters: object({ anything: true }) });
  const key = await api.post('/v1/keys', { name: 'mcp', scopes: ['run'] });
  const trace = 'ab'.repeat(16);
  const client = await connect({
    ...withRegion('eu-secret'),
    authorization: `Bearer ${key.api_key}`,
    traceparent: `00-${trace}-${'cd'.repeat(8)}-01`,
  });

  expect((await client.listTools()).tools).toEqual([
    { name: 'get.weather', description: 'Weather', inputSchema: object({ city: string }, ['city']) },
    { name: 'odd', inputSchema: expect.objectContaining({ properties: { anything: {} } }) },
  ]);
  const result = await client.callTool({ name: 'get.weather', arguments: { city: 'Oslo', region: 'us' } });
  expect(result).toMatchObject({ isError: false, content: [{ type: 'text', text: '{"degrees":12}' }] });
  expect(weather.requests.map(({ body }) => body)).toEqual([{ city: 'Oslo', region: 'eu-secret' }]);
  expect(await api.get(`/v1/calls/${result._meta['toolbus/call'].id}`)).toMatchObject({
    status: 'succeeded',
    trace_id: trace,
  });
});

test('failures are results for the model, and nothing hidden is in any result', async () => {
  const { tool, connect } = await stage();
  const body = { note: 'shown', cost: 'cost-secret' };
  await tool('direct', { ...hiding, result: { type: 'direct' } }, { body });
  await tool(
    'template',
    { ...hiding, result: { type: 'template', template: 'T {note} {cost} {input.region}' } },
    { body },
  );
  await tool('dry', { ...hiding, mode: 'dry_run' });
  await tool('broken', hiding, { status: 400, body: { ...body, echo: 'No eu-secret' } });
  const cases: [string, object, string, boolean, string][] = [
    ['direct', { city: 'Oslo' }, 'eu-secret', false, '{"note":"shown"}'],
    ['template', { city: 'Oslo' }, 'eu-secret', false, 'T shown'],
    ['dry', { city: 'Oslo' }, 'eu-secret', false, '{"city":"Oslo"}'],
    ['broken', { city: 'Oslo' }, 'eu-secret', true, 'shown'],
    ['direct', {}, 'us-secret', true, 'city'],
    ['direct', { city: 'Oslo' }, 'us-secret', true, 'A hidden input'],
  ];
  for (const [name, args, region, isError, text] of cases) {
    const result = await (await connect(withRegion(region))).callTool({ name, arguments: args });
    expect(result).toMatchObject({ isError, content: [{ text: expect.stringContaining(text) }] });
    expect(JSON.stringify(result)).not.toContain('secret');
  }
  await expect((await connect()).callTool({ name: 'absent' })).rejects.toMatchObject({
    code: -32602,
    data: { code: 'not_found' },
  });
});

test('a call that awaits approval runs once, and its outcome can be read or asked for again', async () => {
  const { tool, connect, api } = await stage();
  const refund = await tool('refund', { approval: true }, { body: 'refunded' });
  const client = await connect();
  const request = { name: 'refund', _meta: { 'toolbus/idempotency-key': 'one' } };
  const pending = await client.callTool(request);
  const { id, status } = pending._meta['toolbus/call'];
  const uri = `toolbus://calls/${id}`;
  expect([pending.isError, status, refund.requests.length]).toEqual([true, 'awaiting_approval', 0]);
  expect(pending.content[0].text).toContain(uri);

  await api.post(`/v1/calls/${id}/approve`);
  await until(
    'the outcome',
    async () => (await client.readResource({ uri })).contents[0].text === 'refunded',
  );
  expect(await client.callTool(request)).toMatchObject({ isError: false, content: [{ text: 'refunded' }] });
  await expect(client.callTool({ ...request, arguments: { a: 1 } })).rejects.toMatchObject({
    data: { code: 'idempotency_mismatch' },
  });
  await expect((await (await stage()).connect()).readResource({ uri })).rejects.toMatchObject({
    code: -32002,
  });
  expect(refund.requests).toHaveLength(1);
});

test('JSON is exact both ways, with no handshake or session', async () => {
  const { tool, post } = await stage();
  const exact = '{"ticket":7300000000000000123,"2":"\\u0000","1":{"__proto__":1}}';
  const echo = await tool('echo', {}, ({ body }) => ({ body }));
  const reply = await post(
    `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"echo","arguments":${exact}}}`,
  );
  expect([echo.requests[0].text, reply.body.result.content[0].text]).toEqual([exact, exact]);
  expect(reply.headers['mcp-session-id']).toBeUndefined();

  const properties = '{"2":{"maximum":7300000000000000123},"1":{}}';
  const { api, post: other } = await stage();
  await api.put(
    '/v1/tools/big',
    `{"mode":"dry_run","parameters":{"type":"object","properties":${properties}}}`,
  );
  expect((await other(list)).text).toContain(properties);
});

test('tools come in pages', async () => {
  const { api, connect } = await stage();
  const names = Array.from({ length: LIMITS.pageSize + 1 }, (_, index) => `tool_${1000 + index}`);
  for (const name of names) await api.put(`/v1/tools/${name}`, { mode: 'dry_run' });
  const client = await connect();
  const first = await client.listTools();
  const second = await client.listTools({ cursor: first.nextCursor });
  expect([...first.tools, ...second.tools].map(({ name }) => name)).toEqual(names);
  expect(second.nextCursor).toBeUndefined();
  await expect(client.listTools({ cursor: 'nonsense' })).rejects.toMatchObject({ code: -32602 });
});

test('keys, scopes, limits, origins and faulty requests are refused as JSON-RPC errors', async () => {
  const { api, post, connect } = await stage();
  const refusal = async (body: unknown, headers = {}, send = post) => {
    const { status, body: reply } = await send(body, headers);
    return [status, reply.error.data?.code ?? reply.error.code];
  };
  const call = { ...list, method: 'tools/call', params: { name: 'mock' } };
  const reader = await api.post('/v1/keys', { name: 'reader', scopes: ['read'] });
  await expect(connect({ authorization: 'Bearer wrong' })).rejects.toMatchObject({ code: 401 });
  expect(await refusal(call, { authorization: `Bearer ${reader.api_key}` })).toEqual([403, 'forbidden']);
  for (const origin of ['https://other.example', api.url])
    expect(await refusal(list, { origin })).toEqual([403, 'forbidden']);
  expect((await post(list, { origin: 'https://app.example' })).status).toBe(200);
  for (const body of ['{', [list]]) expect(await refusal(body)).toEqual([400, 'invalid_request']);
  expect(await refusal(call, { 'Toolbus-Variables': '[1]' })).toEqual([400, 'invalid_request']);
  expect(await refusal(list, { 'MCP-Protocol-Version': '1999-01-01' })).toEqual([400, -32000]);
  expect(await refusal(' '.repeat(5_000_000))).toEqual([413, 'too_large']);
  expect((await api.send('GET', '/mcp')).status).toBe(405);
  expect(await refusal(list, {}, (await stage({ limits: { requests_per_minute: 0 } })).post)).toEqual([
    429,
    'rate_limited',
  ]);

  const spent = await stage({ limits: { tool_calls_per_month: 0 } });
  await spent.tool('mock');
  expect((await spent.post(call)).body.result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('budget_exceeded') }],
  });
});

test("a workflow's tool is listed with the workflow's description and parameters", async () => {
  const { tool, connect, api } = await stage();
  await tool('find', {}, ({ body }) => ({ body }));
  const parameters = object({ email: string }, ['email']);
  const nodes = [{ id: 'a', tool: 'find', arguments: { q: '{input.email}' } }];
  await api.put('/v1/workflows/flow', { description: 'Finds', parameters, nodes });
  await api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  const client = await connect();
  expect((await client.listTools()).tools[1]).toMatchObject({
    description: 'Finds',
    inputSchema: parameters,
  });
  const { content } = await client.callTool({ name: 'run_flow', arguments: { email: 'k' } });
  expect(content[0].text).toBe('{"q":"k"}');
});
