import { namesOf, taking, useRegistry } from './registry-stage';

const stage = useRegistry();

it('reads names in any casing, descriptions, tags, parameters and their choices', async () => {
  const { tools, search } = await stage();
  await tools({
    getHTTPStatus: {},
    'repos.list-branches': {},
    SEND_SMS2: {},
    tagged: { tags: ['Billing'] },
    menu: { description: 'Réserve une table au café' },
    tenki: { description: '指定した都市の天気予報を返します' },
    tianqi: { description: '查询订单的物流状态' },
    thai: { description: 'ค้นหาร้านอาหารใกล้เคียง' },
    nested: { parameters: { properties: { to: { properties: { postCode: { enum: ['Oslo'] } } } } } },
  });
  for (const [query, name] of Object.entries({
    'http status': 'getHTTPStatus',
    'Which branch?': 'repos.list-branches',
    'sending an sms': 'SEND_SMS2',
    billing: 'tagged',
    'RESERVE CAFE': 'menu',
    東京の天気は: 'tenki',
    我的订单到哪了: 'tianqi',
    หาร้านอาหารให้หน่อย: 'thai',
    'post code': 'nested',
    oslo: 'nested',
  }))
    expect([query, (await search(query))[0]]).toEqual([query, name]);
});

it('gives descriptions and falling scores, nothing for a greeting, and a named tool first', async () => {
  const { api, tools, search } = await stage();
  await tools({ get_user: {}, get_user_user: { description: 'Gets a user, the user' }, hello: {} });
  const { data } = await api.post('/v1/tool-search', { query: 'Call get_user.' });
  expect(data).toMatchObject([
    { name: 'get_user', description: '' },
    { name: 'get_user_user', description: 'Gets a user, the user' },
  ]);
  expect(data[0].score).toBeGreaterThan(data[1].score);
  expect(await search('hello')).toEqual(['hello']);
  for (const query of ['', 'Hi, how are you?', '\0\ud800 %_*']) expect(await search(query)).toEqual([]);
});

it('reads both ends of a long query', async () => {
  const { tools, search } = await stage();
  await tools({ first: {}, middle: {}, last: {} });
  const pasted = 'lorem '.repeat(50_000);
  expect(await search(`first ${pasted} middle ${pasted} last`)).toEqual(['first', 'last']);
});

it('never matches a hidden parameter, whoever hides it', async () => {
  const { tools, agent, search } = await stage();
  const hidden = { visible: false, default: 'zebra' };
  const parameters = {
    properties: {
      shown: {},
      bytool: { $ref: '#/$defs/kind' },
      bypattern: { description: 'giraffe' },
      byentry: {},
      bystate: {},
    },
    $defs: { kind: { enum: ['zebra', 'okapi'] } },
  };
  await tools({
    a: { parameters, inputs: { bytool: hidden }, examples: [{ arguments: { bytool: 'okapi' } }] },
  });
  await agent({
    tools: [{ match: '*', search: true, inputs: { bypattern: hidden } }],
    starting_state: 'one',
    states: [
      { name: 'one', tools: [{ name: 'a', inputs: { byentry: hidden } }] },
      { name: 'two', tools: [{ match: 'a', inputs: { bystate: hidden } }] },
    ],
  });
  expect(await search('bytool zebra okapi')).toEqual([]);
  expect(await search('giraffe')).toEqual(['a']);
  expect(await search('bytool bypattern giraffe byentry bystate', { agent: 'agent' })).toEqual([]);
  expect(await search('shown', { agent: 'agent' })).toEqual(['a']);
});

it("gives a turn examples without hidden values, and goes by the agent's description and pin", async () => {
  const { saveTool, agent, search, find } = await stage();
  await saveTool('pinned', { description: 'old' });
  await saveTool('pinned', { description: 'new' });
  await saveTool('a', {
    description: 'own',
    ...taking('x', 'y'),
    examples: [{ arguments: { x: '1', y: '2' } }],
  });
  const inputs = { x: { visible: false } };
  await agent({
    tools: [
      { match: 'a', search: true, description: 'replaced', inputs },
      { name: 'pinned', version: 1 },
    ],
  });
  expect(await search('own new', { agent: 'agent' })).toEqual([]);
  expect(await search('replaced old', { agent: 'agent' })).toEqual(['a', 'pinned']);
  expect((await find({ names: ['a'] })).named[0].examples).toEqual([{ arguments: { y: '2' } }]);
});

it('shows a limited key only what it may use', async () => {
  const { toolbus, api, tools, agent, search, find } = await stage();
  await tools({ order_a: {}, order_b: {}, order_c: {} });
  await agent({
    tools: [
      { match: 'order_a', search: true },
      { match: 'order_b', search: true },
    ],
  });
  const keyWith = async (lists) =>
    toolbus.client((await api.post('/v1/keys', { scopes: ['run'], ...lists })).api_key);
  const ofAgent = { agent: 'agent' };

  const byTools = await keyWith({ tools: ['*_c'] });
  expect(await search('order', { limit: 1 }, byTools)).toEqual(['order_c']);
  await expect(search('order', ofAgent, byTools)).rejects.toThrow('403');
  const byAgent = await keyWith({ agents: ['agent'] });
  expect(await search('order', {}, byAgent)).toEqual([]);
  expect(await search('order', ofAgent, byAgent)).toEqual(['order_a', 'order_b']);
  expect(await search('order', ofAgent, await keyWith({ agents: ['agent'], tools: ['*_b', '*_c'] }))).toEqual(
    ['order_b'],
  );
  expect((await find({ search: { query: 'order', limit: 1, only: ['*_b'] } })).ranked).toMatchObject([
    { tool: { name: 'order_b' } },
  ]);
  expect(await (await stage()).search('order')).toEqual([]);
});

it("gives a limited key scores that tell nothing of others' tools", async () => {
  const { toolbus, api, tools, agent, find } = await stage();
  await tools({ own_a: { description: 'apple' }, own_b: { description: 'pear' } });
  await agent({ tools: [{ match: '*', search: true }] });
  const lists = { tools: ['own_*'], agents: ['agent'] };
  const limited = toolbus.client((await api.post('/v1/keys', { scopes: ['run'], ...lists })).api_key);
  const query = 'apple pear';
  const answers = async () => [
    await limited.post('/v1/tool-search', { query }),
    await limited.post('/v1/tool-search', { query, agent: 'agent' }),
    await find({ search: { query, limit: 5, only: lists.tools } }),
  ];
  const before = await answers();
  expect(namesOf(before[0].data)).toEqual(['own_a', 'own_b']);
  await tools({ other: { description: 'apple' } });
  expect(await answers()).toEqual(before);
});

it('ranks after any changes as a new index would', async () => {
  const { api, saveTool, agent } = await stage();
  const words = ['apple', 'pear', 'plum', 'fig'];
  let seed = 7;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  const rank = async (agent: string) =>
    (await api.post('/v1/tool-search', { query: words.join(' '), agent })).data;
  const tools = [{ match: 'tag:in', search: true }];
  await agent({ tools });
  for (let step = 0; step < 25; step++) {
    for (let changes = 1 + below(3); changes > 0; changes--) {
      const name = `t${below(5)}`;
      if (below(4) === 0) await api.send('DELETE', `/v1/tools/${name}`);
      else
        await saveTool(name, { description: words.slice(below(4)).join(' '), tags: below(4) ? ['in'] : [] });
    }
    await agent({ tools: [...tools, { match: `unused${step}` }] }, 'fresh');
    expect(await rank('agent')).toEqual(await rank('fresh'));
  }
});

it('reads only the tool that has changed', async () => {
  const { toolbus, api, tools, saveTool, search } = await stage();
  await tools({ kept: { description: 'apple' }, changed: {} });
  // A request may go to either replica.
  for (let n = 0; n < 24; n++) await search('apple');
  await toolbus.sql(
    `UPDATE registry.versions SET body = 'unreadable' WHERE tenant_id = $1 AND name = 'kept'`,
    [api.id],
  );
  await api.put('/v1/secrets/ANY', { value: 'any-value' });
  await saveTool('changed', { description: 'apple pie' });
  expect(await search('apple')).toEqual(['kept', 'changed']);
});

it('lists tools by tag', async () => {
  const { api, tools } = await stage();
  await tools({ a: { tags: ['x y', 'z'] }, b: { tags: ['z'] }, c: {}, d: { tags: ['x y'] } });
  const first = await api.get('/v1/tools?tag=x%20y&limit=1');
  const rest = await api.get(`/v1/tools?tag=x%20y&cursor=${first.next_cursor}`);
  expect(namesOf([...first.data, ...rest.data])).toEqual(['a', 'd']);
});
