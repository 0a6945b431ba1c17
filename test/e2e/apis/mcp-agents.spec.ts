import { object, string, useToolbus } from '../agents/stage';
import { useMcpClients, type Version, VERSIONS } from './mcp-clients';

const begin = useToolbus();
const connectTo = useMcpClients();
const namesOf = ({ tools }: any) => tools.map(({ name }: any) => name);

async function stage(version: Version = '2026-07-28') {
  const staged = await begin();
  const { api, tool, agent } = staged;
  const parameters = object({ order: string, shop: string }, ['order', 'shop']);
  const inputs = { shop: { default: '{vars.shop}', visible: false } };
  const echo = ({ body }: any) => ({ body });
  const endpoints = {
    lookup: await tool('lookup', { parameters }, echo),
    refund: await tool('shop_refund', { description: 'Refund an order', parameters }, echo),
    cancel: await tool('shop_cancel', { description: 'Cancel an order', parameters }, echo),
    other: await tool('other', { description: 'Refund an order elsewhere' }),
    staged: await tool('staged'),
  };
  await agent(
    {
      variables: { shop: 'shop-secret', brand: 'Elm' },
      tools: [
        { match: 'shop_*', search: true, inputs, once: true },
        { match: 'shop_cancel', search: true, approval: true },
        { name: 'lookup', description: 'Orders of {vars.brand} {vars.shop}', inputs },
      ],
      states: [{ name: 'start', tools: ['staged'] }],
      starting_state: 'start',
    },
    [],
  );
  const connect = (headers: object = {}, query = '?agent=agent') => connectTo(version, api, headers, query);
  const withKey = async (limits: object) => {
    const { api_key } = await api.post('/v1/keys', { name: 'limited', scopes: ['run'], ...limits });
    return connect({ authorization: `Bearer ${api_key}` });
  };
  return { ...staged, endpoints, connect, withKey };
}

describe.each(VERSIONS)('over %s', (version) => {
  test("an agent's general tools are listed and run with its overrides and variables", async () => {
    const { connect, endpoints, api } = await stage(version);
    const client = await connect();
    const list = await client.listTools();
    expect(namesOf(list)).toEqual(['lookup', 'search_tools', 'call_found_tool']);
    expect(list.tools[0]).toMatchObject({
      description: expect.stringContaining('Orders of Elm'),
      inputSchema: object({ order: string }, ['order']),
    });

    const result = await client.callTool({ name: 'lookup', arguments: { order: '7', shop: 'mine' } });
    expect(JSON.stringify([list, result])).not.toContain('secret');
    await (
      await connect({ 'Toolbus-Variables': '{"shop":"given"}' })
    ).callTool({ name: 'lookup', arguments: { order: '8' } });
    expect(endpoints.lookup.requests.map(({ body }) => body)).toEqual([
      { order: '7', shop: 'shop-secret' },
      { order: '8', shop: 'given' },
    ]);
    expect((await api.get(`/v1/calls/${result._meta['toolbus/call'].id}`)).status).toBe('succeeded');

    for (const name of ['other', 'staged'])
      await expect(client.callTool({ name })).rejects.toMatchObject({ code: -32602 });
  });

  test('a found tool is called by its name or through call_found_tool, with once and approval', async () => {
    const { connect, endpoints } = await stage(version);
    const client = await connect();
    const { structuredContent: found } = await client.callTool({
      name: 'search_tools',
      arguments: { query: 'refund an order' },
    });
    expect(found.tools[0]).toEqual({
      name: 'shop_refund',
      description: 'Refund an order',
      inputSchema: object({ order: string }, ['order']),
    });
    expect(namesOf(found)).not.toContain('other');

    const refund = { name: 'shop_refund', arguments: { order: '7' } };
    expect((await client.callTool(refund)).structuredContent).toEqual({ order: '7', shop: '[hidden]' });
    expect((await client.callTool({ name: 'call_found_tool', arguments: refund })).content[0].text).toContain(
      'done before',
    );
    const cancel = await client.callTool({
      name: 'call_found_tool',
      arguments: { ...refund, name: 'shop_cancel' },
    });
    expect(cancel._meta['toolbus/call'].status).toBe('awaiting_approval');
    expect([endpoints.refund.requests.length, endpoints.cancel.requests.length]).toEqual([1, 0]);
  });
});

test.each([
  ['search_tools', {}, 'query'],
  ['call_found_tool', {}, 'name'],
  ['call_found_tool', { name: 'other' }, 'other'],
  ['call_found_tool', { name: 'shop_refund', order: '7' }, 'arguments'],
  ['call_found_tool', { name: 'shop_refund', arguments: 'x' }, 'arguments'],
])("a model's fault in %s with %j is a result that it can read", async (name, args, named) => {
  const client = await (await stage()).connect();
  expect(await client.callTool({ name, arguments: args })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining(named) }],
  });
});

test('a limited key needs the agent, and sees and calls only the tools that it lists', async () => {
  const { withKey, endpoints } = await stage();
  const search = { name: 'search_tools', arguments: { query: 'order' } };
  const refund = { name: 'shop_refund', arguments: { order: '7' } };
  const forbidden = (asking: Promise<unknown>) => expect(asking).rejects.toThrow('limited to its listed');

  const stranger = await withKey({ tools: ['*'] });
  for (const ask of [
    () => stranger.listTools(),
    () => stranger.callTool(search),
    () => stranger.callTool(refund),
  ])
    await forbidden(ask());

  const narrow = await withKey({ agents: ['agent'], tools: ['shop_cancel'] });
  expect(namesOf(await narrow.listTools())).toEqual(['search_tools', 'call_found_tool']);
  expect(namesOf((await narrow.callTool(search)).structuredContent)).toEqual(['shop_cancel']);
  await forbidden(narrow.callTool(refund));
  await forbidden(narrow.callTool({ name: 'call_found_tool', arguments: refund }));
  expect(endpoints.refund.requests).toHaveLength(0);

  expect((await (await withKey({ agents: ['agent'] })).callTool(refund)).isError).toBe(false);
});

test('an agent without a search has none, and may have its own search_tools', async () => {
  const { api, tool, connect } = await stage();
  await tool('search_tools', {}, { body: 'mine' });
  await api.put('/v1/agents/plain', { model: 'fake', tools: ['search_tools'] });
  const client = await connect({}, '?agent=plain');
  expect(namesOf(await client.listTools())).toEqual(['search_tools']);
  expect((await client.callTool({ name: 'search_tools' })).content[0].text).toBe('mine');
});

test("an unknown or misspelt agent never gives the tenant's tools", async () => {
  const { connect } = await stage('2025-11-25');
  await expect((await connect({}, '?agent=absent')).listTools()).rejects.toThrow(/agent.*absent/);
  for (const query of ['?agent=', '?Agent=agent', '?agents=agent', '?agent=a&agent=b'])
    await expect(connect({}, query)).rejects.toThrow(/agent/i);
});

test("one idempotency key cannot serve a call with an agent's overrides and one without", async () => {
  const { connect } = await stage();
  const request = {
    name: 'lookup',
    arguments: { order: '7', shop: 's' },
    _meta: { 'toolbus/idempotency-key': 'k' },
  };
  await (await connect({}, '')).callTool(request);
  await expect((await connect()).callTool(request)).rejects.toMatchObject({
    data: { code: 'idempotency_mismatch' },
  });
});
