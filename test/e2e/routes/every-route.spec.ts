import SwaggerParser from '@apidevtools/swagger-parser';
import { Ajv2020 } from 'ajv/dist/2020';
import { newId, type Operation, OPERATIONS, SCOPES } from '#contracts';
import { type Client, ensureBuilt, fakeEndpoint, startToolbus, until } from '#testing';
import type { TestTenant, TestToolbus } from '#testing';
import { type Fixture, fixturesFor, furnish, NOTHING, send, USER } from './fixtures';

let toolbus: TestToolbus;
let owner: TestTenant;
let belongings: Awaited<ReturnType<typeof furnish>>;
let fixtures: Record<string, Fixture>;

beforeAll(async () => {
  await ensureBuilt();
  toolbus = await startToolbus({ env: { TOOLBUS_PUBLIC_URL: 'https://bus.example' } });
  owner = await toolbus.tenant();
  belongings = await furnish(owner);
  fixtures = fixturesFor(belongings);
}, 300_000);
afterAll(async () => {
  await belongings?.stop();
  await toolbus?.stop();
});

const operators = OPERATIONS.filter(({ access }) => access === 'operator');
const tenants = OPERATIONS.filter(({ access }) => access !== 'operator');
const isList = ({ method, path, response }: Operation) => method === 'GET' && !path.includes('{') && response;
const all = (operations: readonly Operation[], status: number) =>
  Object.fromEntries(operations.map(({ id }) => [id, status]));

async function statusesOf(operations: readonly Operation[], client: Client, given = fixtures) {
  const replies = await Promise.all(operations.map((operation) => send(client, operation, given)));
  return Object.fromEntries(operations.map(({ id }, index) => [id, replies[index].status]));
}

test('every operation of a tenant has a request in fixtures.ts', () => {
  expect({ lackingAFixture: tenants.map(({ id }) => id).filter((id) => !fixtures[id]) }).toEqual({
    lackingAFixture: [],
  });
  expect(Object.keys(fixtures).filter((id) => !tenants.some((operation) => operation.id === id))).toEqual([]);
});

test('every operation needs a key', async () => {
  for (const key of [undefined, 'wrong']) {
    expect(await statusesOf(OPERATIONS, toolbus.client(key))).toEqual(all(OPERATIONS, 401));
  }
  expect((await toolbus.client().send('GET', '/v1/tools')).headers['www-authenticate']).toBe('Bearer');
});

test("every operation is either the operator's or a tenant's", async () => {
  expect(await statusesOf(operators, owner)).toEqual(all(operators, 403));
  expect(await statusesOf(tenants, toolbus.operator)).toEqual(all(tenants, 403));
});

test('every operation admits exactly its scopes', async () => {
  // The tools of a worker's query need the scope `define`, and its group does not.
  const harmless = { ...fixturesFor(NOTHING), 'worker.calls': { stranger: 200, query: `?group=${newId()}` } };
  for (const scope of SCOPES) {
    const { api_key } = await (await toolbus.tenant()).post('/v1/keys', { scopes: [scope] });
    const statuses = await statusesOf(tenants, toolbus.client(api_key), harmless);
    // A recorded case shows its conversation, so adding one needs both `define` and `read`.
    const refused = tenants
      .filter(({ id, access }) => !access.includes(scope) || id === 'suites.add_case')
      .map(({ id }) => id);
    expect([scope, Object.keys(statuses).filter((id) => statuses[id] === 403)]).toEqual([scope, refused]);
  }
});

test("no operation shows or changes anything of another tenant's", async () => {
  const marks = new RegExp(['mine', ...Object.values(belongings.ids)].join('|'));
  const reads = tenants.filter(({ method, response }) => method === 'GET' && response);
  const everything = async () => [
    await Promise.all(reads.map(async (read) => (await send(owner, read, fixtures)).text)),
    await owner.get('/v1/calls'),
    await toolbus.sql('SELECT * FROM registry.secrets WHERE tenant_id = $1 ORDER BY name', [owner.id]),
  ];
  await until('the usage', async () => {
    const { tool_calls, model_calls } = await owner.get('/v1/usage');
    return tool_calls === 3 && model_calls === 4;
  });
  await until('the insights', async () => {
    const { calls, turns, model_calls } = (await owner.get('/v1/insights?group_by=agent')).totals;
    return calls.count === 4 && turns.count === 1 && model_calls.count === 2;
  });
  const before = await everything();

  const statuses: Record<string, number> = {};
  const trespass = async (operation: Operation) => {
    // A new one each time, so that nothing it has made can stand in for the owner's.
    const { status, text } = await send(await toolbus.tenant(), operation, fixtures);
    statuses[operation.id] = status;
    // Every id is a user in every tenant, and the reply repeats it.
    if (operation.id === 'users.get') expect(JSON.parse(text)).toEqual({ id: USER, limits: {} });
    else if (operation.method === 'GET' && status === 200)
      expect([operation.id, marks.exec(text)]).toEqual([operation.id, null]);
  };
  await Promise.all(tenants.map(trespass));
  expect(statuses).toEqual(Object.fromEntries(tenants.map(({ id }) => [id, fixtures[id]?.stranger])));
  expect(await (await toolbus.tenant()).get('/v1/usage')).toMatchObject({ tool_calls: 0, model_calls: 0 });
  expect(await everything()).toEqual(before);

  for (const list of tenants.filter((operation) => isList(operation) && !fixtures[operation.id].nameless)) {
    expect([list.id, marks.test((await send(owner, list, fixtures)).text)]).toEqual([list.id, true]);
  }
});

test("a browser's token opens only the operations marked for it, on its own conversation", async () => {
  const { id, conversation_id } = await owner.post('/v1/turns', { agent: 'mine', input: 'Hi' });
  const browser = toolbus.client((await owner.post(`/v1/conversations/${conversation_id}/tokens`)).token);
  const file = (await browser.post('/v1/files', 'text', { 'content-type': 'text/plain' })).id;
  const own = fixturesFor({
    ...belongings,
    ids: { ...belongings.ids, conversation: conversation_id, turn: id, file },
  });
  const closed = OPERATIONS.filter((operation) => !operation.browser);
  const open = OPERATIONS.filter((operation) => operation.browser);
  expect(await statusesOf(closed, browser, own)).toEqual(all(closed, 403));
  expect(await statusesOf(open, browser)).toEqual({ ...all(open, 404), 'files.create': 201 });
  expect(await statusesOf(open, browser, own)).toEqual({ ...all(open, 200), 'files.create': 201 });
});

describe('the routes that are not operations', () => {
  const rpc = (method: string, params = {}) => ['POST', '/mcp', { jsonrpc: '2.0', id: 1, method, params }];
  const chat = { model: 'mine', messages: [{ role: 'user', content: 'Hi' }] };
  const listers = ['run', 'define', 'read'];
  /** Each request, the scopes that admit to it, and how another tenant's reply reads. */
  const endpoints = (): Record<string, [any[], string[], RegExp]> => ({
    chat: [['POST', '/openai/v1/chat/completions', chat], ['run'], /^404/],
    models: [['GET', '/openai/v1/models'], listers, /^200.*"data":\[\]/],
    model: [['GET', '/openai/v1/models/mine'], listers, /^404/],
    tools: [rpc('tools/list'), listers, /^200(?!.*mine).*"tools"/],
    call: [rpc('tools/call', { name: 'mine' }), ['run'], /^200.*"not_found"/],
    read: [
      rpc('resources/read', { uri: `toolbus://calls/${belongings.ids.failed}` }),
      ['read'],
      /^200.*"not_found"/,
    ],
  });
  const ask = async (client: Client, [method, path, body]: any[]) => {
    const { status, text } = await client.send(method, path, body, {
      accept: 'application/json, text/event-stream',
    });
    return `${status} ${text}`;
  };

  test('are those below, the open ones, the socket and the phone', async () => {
    const { paths } = await toolbus.client().get('/openapi.json');
    const others = Object.keys(paths).filter((path) => !OPERATIONS.some((each) => each.path === path));
    expect(others.filter((path) => !path.startsWith('/twilio/')).sort()).toEqual([
      '/callbacks/{tenant_id}/{call_id}/{token}',
      '/connect/callback/{tenant_id}/{connector}',
      '/connect/{token}',
      '/healthz',
      '/mcp',
      '/openai/v1/chat/completions',
      '/openai/v1/models',
      '/openai/v1/models/{name}',
      '/openapi.json',
      '/readyz',
      '/v1/changes/socket',
      '/v1/conversations/{id}/socket',
    ]);
  });

  test("MCP and OpenAI need a tenant's key with the right scope, and keep tenants apart", async () => {
    const { token } = await owner.post(`/v1/conversations/${belongings.ids.conversation}/tokens`);
    const stranger = await toolbus.tenant();
    const keys = await Promise.all(SCOPES.map((scope) => owner.post('/v1/keys', { scopes: [scope] })));
    for (const [name, [request, scopes, strangersReply]] of Object.entries(endpoints())) {
      const check = async (client: Client, reply: RegExp) =>
        expect([name, await ask(client, request)]).toEqual([name, expect.stringMatching(reply)]);
      for (const key of [undefined, 'wrong']) await check(toolbus.client(key), /^401/);
      for (const client of [toolbus.operator, toolbus.client(token)]) await check(client, /^403/);
      await check(stranger, strangersReply);
      for (const [index, scope] of SCOPES.entries()) {
        const admitted = /^200(?!.*"not_found").*(mine|toolbus\/call)/;
        await check(toolbus.client(keys[index].api_key), scopes.includes(scope) ? admitted : /^403/);
      }
    }
  });

  test('a callback takes its own token, and no key in place of it', async () => {
    const job = await fakeEndpoint({ status: 202 });
    await owner.put('/v1/tools/mine_later', { target: { type: 'webhook', url: job.url, callback: {} } });
    const { id } = await owner.post('/v1/calls', { tool: 'mine_later', wait: false });
    const [{ headers }] = await job.received();
    const path = new URL(headers['toolbus-callback-url'] as string).pathname;
    const stranger = await toolbus.tenant();
    const wrongPaths = [
      path.replace(owner.id, stranger.id),
      path.replace(id, belongings.ids.failed),
      path.replace(/tbcb_.*/, `tbcb_${'0'.repeat(64)}`),
    ];
    for (const client of [toolbus.client(), owner, stranger, toolbus.operator]) {
      for (const wrong of wrongPaths) expect((await client.send('POST', wrong, {})).status).toBe(404);
    }
    expect((await toolbus.client().send('POST', path, { n: 1 })).status).toBe(204);
    await job.stop();
  });
});

// Last, because it uses the belongings up. It shows that a stranger's refusals were not for a faulty request.
test('the same requests succeed for the owner, with replies that fit the OpenAPI document', async () => {
  const document: any = await SwaggerParser.validate(await toolbus.client().get('/openapi.json'));
  const ajv = new Ajv2020({ strict: false, formats: { binary: true } });
  const ofOwner = { stranger: 403, params: { ...fixtures['statements.get'].params, id: owner.id } };
  const given = { ...fixtures, ...Object.fromEntries(operators.map(({ id }) => [id, ofOwner])) };
  // Erasing the user also takes what other deletions name.
  const rank = ({ id, method }: Operation) => Number(method === 'DELETE') + Number(id === 'users.delete');
  const deletesLast = tenants.toSorted((a, b) => rank(a) - rank(b));
  const faults: Record<string, unknown> = {};
  for (const operation of [...deletesLast, ...operators]) {
    const { operationId, responses } = document.paths[operation.path][operation.method.toLowerCase()];
    expect(operationId).toBe(operation.id);
    const isOperators = operation.access === 'operator';
    if (isOperators && operation.method !== 'GET') continue;
    const { status, text, body } = await send(isOperators ? toolbus.operator : owner, operation, given);
    const { mediaType = operation.binary === 'response' ? '*/*' : 'application/json' } = operation;
    if (!operation.statuses.includes(status)) faults[operation.id] = `${status} ${text}`;
    else if (
      status !== 204 &&
      operation.response &&
      !ajv.validate(responses[status].content[mediaType].schema, body ?? text)
    ) {
      faults[operation.id] = ajv.errors;
    }
  }
  expect(faults).toEqual({});
});
