import { newId, OPERATIONS } from '#contracts';
import { type Client, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { useDoors } from '../apis/doors';
import { fixturesFor, furnish, send, USER } from '../routes/fixtures';

const begin = useToolbus({ env: { TOOLBUS_PUBLIC_URL: 'https://bus.example' } });
const doors = useDoors();
const MOCK = { mode: 'mock', mock: { output: 1 } };

async function stage() {
  const staged = await begin();
  const keyWith = async (limits: object) => {
    const { api_key } = await staged.api.post('/v1/keys', { scopes: ['run', 'read', 'approve'], ...limits });
    return Object.assign(staged.toolbus.client(api_key), { apiKey: api_key as string });
  };
  return { ...staged, keyWith };
}

describe('every operation', () => {
  const words = (text: string) => text.trim().split(/\s+/);
  const LISTS = words(`account.get tools.list agents.list calls.list conversations.list turns.list_all
    files.create`);
  const DEFINITIONS = words(`tools.get tools.get_version tools.list_versions
    agents.get agents.get_version agents.list_versions`);
  const NEW_WORK = words('calls.create conversations.create tool_search.run');
  const STORED_WORK = words(`calls.get calls.retry calls.resolve calls.approve calls.reject calls.cancel
    turns.create turns.get turns.list turns.cancel messages.list messages.append conversations.get
    conversations.follow conversations.fork conversations.interrupt conversations.create_token
    conversations.delete`);
  const WORKFLOWS = words(`workflows.get workflows.get_version workflows.list_versions workflows.list
    workflows.test_node workflow_runs.create workflow_runs.list worker.calls`);
  const STORED_WITHOUT_LISTS = words(
    'workflow_runs.get workflow_runs.cancel workflow_runs.list_items workflow_runs.resume calls.result',
  );
  const USAGE = words('usage.get usage.get_breakdown files.get_usage files.list');
  const FILES = words('files.get files.get_content');
  const OWN_USER = words(`users.get connections.list connections.save connections.create_link
    connections.confirm connections.delete files.delete`);
  const LISTED = [...LISTS, ...DEFINITIONS, ...NEW_WORK, ...STORED_WORK, ...FILES];
  const lists = { tools: ['mine*'], agents: ['mine'] };

  /** All the work that the requests name is USER's. What is in neither list is 403. */
  test.each<[string, object, string[], string[]]>([
    ['lists that name everything', lists, LISTED, []],
    ['a list that names nothing of it', { tools: ['other'] }, [...LISTS, ...FILES], []],
    [
      'its user',
      { user: USER },
      [...LISTED, ...WORKFLOWS, ...STORED_WITHOUT_LISTS, ...USAGE, ...OWN_USER],
      [],
    ],
    [
      'another user',
      { user: 'stranger' },
      [...LISTS, ...DEFINITIONS, ...NEW_WORK, ...WORKFLOWS, ...USAGE],
      [...STORED_WORK, ...STORED_WITHOUT_LISTS, ...FILES, 'files.delete'],
    ],
    ['lists and its user', { ...lists, user: USER }, [...LISTED, ...USAGE, ...OWN_USER], []],
  ])('is open or closed to a key with %s', async (_kind, limits, open, missing) => {
    const { api, keyWith, using } = await stage();
    const belongings = await using<any>(furnish(api));
    const fixtures = fixturesFor(belongings);
    fixtures['worker.calls'].query = `?group=${newId()}`;
    const key = await keyWith(limits);
    const marks = new RegExp([USER, ...Object.values(belongings.ids)].join('|'));
    const outcomes: Record<string, string | number> = {};
    const deletesLast = OPERATIONS.toSorted((a, b) => +(a.method === 'DELETE') - +(b.method === 'DELETE'));
    for (const operation of deletesLast) {
      const { status, text } = await send(key, operation, fixtures);
      const leaks = !open.includes('calls.get') && !FILES.includes(operation.id) && marks.test(text);
      outcomes[operation.id] = status >= 300 ? status : leaks ? text : 'open';
    }
    const expected = (id: string) => (open.includes(id) ? 'open' : missing.includes(id) ? 404 : 403);
    expect(outcomes).toEqual(Object.fromEntries(OPERATIONS.map(({ id }) => [id, expected(id)])));
  });
});

test('a listed agent uses its tools, and nothing else can be started', async () => {
  const { api, agent, keyWith } = await stage();
  await api.put('/v1/tools/refund', MOCK);
  await agent({ tools: ['refund'] }, [calling('refund'), 'Done.']);
  await api.put('/v1/agents/other', { model: 'fake' });
  const key = await keyWith({ agents: ['ag*'] });
  const turn = await key.post('/v1/turns', { agent: 'agent', input: 'Hello' });
  expect(turn.calls).toMatchObject([{ tool: 'refund', status: 'succeeded' }]);
  await key.post('/v1/conversations', { agent: 'agent', tools: [] });

  for (const [path, body, what] of [
    ['/v1/calls', { tool: 'refund' }, 'the tool "refund"'],
    ['/v1/turns', { agent: 'other', input: 'Hello' }, 'the agent "other"'],
    ['/v1/turns', { agent: 'missing', input: 'Hello' }, 'the agent "missing"'],
    ['/v1/conversations', { model: 'fake' }, 'a model without an agent'],
    ['/v1/conversations', { agent: 'agent', tools: ['refund'] }, "a conversation's own tools"],
  ] as const) {
    expect((await key.send('POST', path, body)).body).toMatchObject({
      status: 403,
      detail: expect.stringContaining(what),
    });
  }
});

test("a limited key lists only its own turns, and neither tries a draft nor lists a test's work", async () => {
  const { api, agent, turn, keyWith } = await stage();
  await agent({}, () => 'Hi.');
  await api.put('/v1/agents/other', { model: 'fake' });
  const [anns, others] = [await turn({ user: 'ann' }), await turn({ agent: 'other', user: 'bob' })];
  const cases = [{ name: 'Greets', user: 'ann', turns: [{ input: 'Hi' }] }];
  await api.post('/v1/suite-runs', { suite: 'unsaved', definition: { agent: 'agent', cases } });
  expect((await (await keyWith({ agents: ['other'] })).get('/v1/turns')).data).toMatchObject([
    { id: others.id },
  ]);

  for (const key of [await keyWith({ user: 'ann' }), await keyWith({ agents: ['agent'] })]) {
    expect((await key.get('/v1/turns?include_tests=false')).data).toMatchObject([{ id: anns.id }]);
    for (const list of ['turns', 'calls', 'conversations'])
      expect([list, (await key.send('GET', `/v1/${list}?include_tests=true`)).status]).toEqual([list, 403]);
    expect(
      (await key.send('POST', '/v1/turns', { agent: 'agent', agent_version: 1, input: 'Hi' })).status,
    ).toBe(403);
  }
});

test('the MCP and OpenAI doors list and run only what is listed', async () => {
  const { toolbus, api, agent, keyWith } = await stage();
  for (const name of ['crm_find', 'crmXfind', 'refund']) await api.put(`/v1/tools/${name}`, MOCK);
  await agent({}, ['Hi.']);
  await api.put('/v1/agents/other', { model: 'fake' });
  const { apiKey } = await keyWith({ tools: ['crm_*'], agents: ['agent'] });

  const mcp = await doors.mcp(toolbus, apiKey);
  expect((await mcp.listTools()).tools).toMatchObject([{ name: 'crm_find' }]);
  expect((await mcp.callTool({ name: 'crm_find' })).isError).toBe(false);
  await expect(mcp.callTool({ name: 'refund' })).rejects.toMatchObject({ code: 403 });
  const { id } = await api.post('/v1/calls', { tool: 'refund' });
  await expect(mcp.readResource({ uri: `toolbus://calls/${id}` })).rejects.toMatchObject({ code: 403 });

  const { models, chat } = doors.openai(toolbus, apiKey);
  const hello = { model: 'agent', messages: [{ role: 'user', content: 'Hello' }] };
  expect((await models.list()).data).toMatchObject([{ id: 'agent' }]);
  expect((await chat.completions.create(hello)).choices[0].message.content).toBe('Hi.');
  for (const ask of [
    () => models.retrieve('other'),
    () => chat.completions.create({ ...hello, model: 'other' }),
    () => chat.completions.create({ ...hello, tools: [{ type: 'function', function: { name: 'own' } }] }),
  ]) {
    await expect(ask()).rejects.toMatchObject({ status: 403 });
  }
});

test("a fixed user's key names nobody else, and its lists and usage are theirs", async () => {
  const { api, keyWith } = await stage();
  await api.put('/v1/tools/echo', { target: { type: 'builtin', name: 'calculate' } });
  const ann = await keyWith({ user: 'ann' });
  const sum = { tool: 'echo', arguments: { expression: '1+1' } };
  for (const user of ['bob', undefined]) await api.post('/v1/calls', { ...sum, user });
  expect(await ann.post('/v1/calls', sum)).toMatchObject({ user: 'ann', status: 'succeeded' });
  expect((await ann.send('POST', '/v1/calls', { ...sum, user: 'Ann' })).status).toBe(403);
  for (const path of ['calls', 'turns', 'conversations', 'workflow-runs', 'usage', 'usage/breakdown']) {
    const grouping = path === 'usage/breakdown' ? '&group_by=tool' : '';
    expect([path, (await ann.send('GET', `/v1/${path}?user=bob${grouping}`)).status]).toEqual([path, 403]);
  }
  expect((await ann.get('/v1/calls')).data).toMatchObject([{ user: 'ann' }]);
  await until('the usage', async () => (await api.get('/v1/usage')).tool_calls === 3);
  expect((await ann.get('/v1/usage')).tool_calls).toBe(1);
});

test("a fixed user's key cannot make a tool send another user's id", async () => {
  const { api, tool, agent, keyWith } = await stage();
  const shop = await tool('orders');
  const USER_ID = '{system.user}';
  await api.put('/v1/tools/orders', {
    parameters: object({ customer: string }),
    inputs: { customer: { visible: false, default: USER_ID } },
    target: { type: 'webhook', url: shop.url, api_key: USER_ID, headers: { 'X-User': `id=${USER_ID}` } },
  });
  await agent({}, [calling('orders', { customer: 'bob' }), 'Done.']);
  const ann = await keyWith({ user: 'ann' });
  const open = (entry: object) =>
    ann.send('POST', '/v1/conversations', {
      agent: 'agent',
      tools: [{ name: 'orders', ...entry }],
      variables: { who: 'bob', user: 'bob', system: { user: 'bob' } },
    });
  for (const [field, entry] of [
    ['headers.x-user', { headers: { 'x-user': 'id=bob' } }],
    ['headers.Authorization', { headers: { Authorization: 'Bearer {vars.who}' } }],
    ['inputs.customer', { inputs: { customer: { default: 'bob' } } }],
  ] as const) {
    expect((await open(entry)).body).toMatchObject({ status: 400, errors: [{ field: `tools[0].${field}` }] });
  }

  const { body } = await open({ headers: { 'X-Language': 'nb' } });
  await ann.post('/v1/turns', { conversation_id: body.id, input: 'Hello' });
  await ann.send('POST', '/v1/calls', { tool: 'orders', arguments: { customer: 'bob' } });
  expect(shop.requests[0].headers).toMatchObject({ 'x-user': 'id=ann', 'x-language': 'nb' });
  expect(JSON.stringify(shop.requests)).not.toContain('bob');
});

test('keys of different users have Idempotency-Keys of their own', async () => {
  const { api, keyWith } = await stage();
  await api.put('/v1/tools/echo', MOCK);
  const idOf = async (client: Client, fields = {}) =>
    (await client.post('/v1/calls', { tool: 'echo', ...fields }, { 'Idempotency-Key': 'order-1' })).id;
  const ids = [
    await idOf(api),
    await idOf(await keyWith({ user: 'ann' })),
    await idOf(await keyWith({ user: 'bob' }), { arguments: { n: 2 } }),
  ];
  expect(new Set(ids).size).toBe(3);
  expect(await idOf(await keyWith({ user: 'ann' }), { user: 'ann' })).toBe(ids[1]);
  await expect(idOf(api, { user: 'ann' })).rejects.toThrow('idempotency_mismatch');
});

test("another user's conversation is 404 on a socket and in a streamed turn, even while it is followed", async () => {
  const { toolbus, api, agent, keyWith } = await stage();
  await agent({}, ['Hi.']);
  const [ann, bob] = [await keyWith({ user: 'ann' }), await keyWith({ user: 'bob' })];
  const { conversation_id } = await ann.post('/v1/turns', { agent: 'agent', input: 'Hello' });
  await doors.socket(toolbus, ann.apiKey, conversation_id).frame(({ event }) => event === 'turn.finished');
  const nobodys = await api.post('/v1/conversations', { agent: 'agent' });
  for (const id of [conversation_id, nobodys.id]) {
    expect(await doors.socket(toolbus, bob.apiKey, id).frame(() => true)).toMatchObject({
      error: { code: 'not_found' },
    });
    const streamed = await bob.send('POST', '/v1/turns', { conversation_id: id, input: 'Hi', stream: true });
    expect(streamed.status).toBe(404);
  }
});

test("a fixed user's worker gets none of another's calls, though it has their group and their worker's id", async () => {
  const { api, agent, keyWith } = await stage();
  await agent({}, ({ messages }: any) => (messages.at(-1).role === 'user' ? calling('own') : 'Done.'));
  const [group, workerId] = [newId(), newId()];
  const path = `/v1/worker/calls?group=${group}&worker_id=${workerId}`;
  const [ann, bob] = [await keyWith({ user: 'ann' }), await keyWith({ user: 'bob' })];
  const start = async (user: string) => {
    const tools = [{ name: 'own', target: { type: 'worker', group } }];
    const { id } = await api.post('/v1/conversations', { model: 'fake', tools, user });
    await api.post('/v1/turns', { conversation_id: id, input: 'Hello', wait: false });
  };
  const bobs = await bob.events('GET', path);
  expect((await bobs.next('ready')).data.worker_id).toBe(workerId);
  await start('ann');
  await until("Ann's call", async () => (await api.get('/v1/calls')).data.length === 1);
  const anns = await ann.events('GET', path);
  const { id, token, user } = (await anns.next('call')).data;
  expect(user).toBe('ann');

  await start('bob');
  expect((await bobs.next('call')).data.user).toBe('bob');
  expect((await bob.send('POST', `/v1/calls/${id}/result`, { token, output: 1 })).status).toBe(404);
  expect((await ann.send('POST', `/v1/calls/${id}/result`, { token, output: 1 })).status).toBe(204);
  for (const worker of [anns, bobs]) worker.close();
});
