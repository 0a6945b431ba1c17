import fc from 'fast-check';
import { parseJson } from '#json';
import { calling, object, string, useToolbus } from './agents/stage';

const stage = useToolbus();
const mock = (output: unknown) => ({ mode: 'mock', mock: { output } });
const model = {
  name: 'main',
  provider: 'scripted',
  model: 'fixed',
  options: { replies: [calling('find'), { text: 'Done' }] },
};
const bundleOf = (sections: object) => ({ bundle: { format: 1, ...sections } });
const actions = ({ changes }) => changes.map(({ name, action, version }) => `${name} ${action} ${version}`);
const isUnchanged = ({ changes }) => changes.every(({ action }) => action === 'unchanged');

test('a round trip into another tenant behaves the same, with pins moved and secrets left behind', async () => {
  const { api: source, tool } = await stage();
  const { api: target } = await stage();
  await source.put('/v1/secrets/SHOP', { value: 'named-value' });
  const shop = await tool('find');
  const webhook = { type: 'webhook', url: shop.url };
  await source.put('/v1/tools/find', { target: { ...webhook, api_key: 'literal-value', body: { v: 2 } } });
  await source.put('/v1/tools/find', { target: { ...webhook, api_key: '{secrets.SHOP}', body: { v: 3 } } });
  await source.put('/v1/models/main', model);
  await source.put('/v1/agents/pinned', { model: 'main', tools: [{ name: 'find', version: 2 }] });
  await source.put('/v1/agents/newest', { model: 'main', tools: [{ name: 'find', version: 3 }] });

  const { text, body: bundle } = await source.send('GET', '/v1/export');
  expect(text).not.toMatch(/literal|named-value/);
  expect(bundle.tools.map(({ version }) => version)).toEqual([2, 3]);
  expect(isUnchanged(await source.post('/v1/import', { bundle }))).toBe(true);

  const report = await target.post('/v1/import', { bundle });
  expect(actions(report)).toEqual([
    'main created 1',
    'find created 2',
    'newest created 1',
    'pinned created 1',
  ]);
  expect(report.missing_secrets).toEqual(['SHOP', expect.stringMatching(/^tool_find_v2_webhook_api_key_/)]);
  const early = await target.post('/v1/calls', { tool: 'find' });
  expect(early).toMatchObject({ status: 'failed', error: { message: expect.stringContaining('SHOP') } });
  expect(shop.requests).toEqual([]);

  await target.put('/v1/secrets/SHOP', { value: 'named-value' });
  await target.put(`/v1/secrets/${report.missing_secrets[1]}`, { value: 'literal-value' });
  for (const api of [source, target]) {
    for (const agent of ['pinned', 'newest']) await api.post('/v1/turns', { agent, input: 'Find it' });
  }
  const expected = [
    ['Bearer literal-value', { v: 2 }],
    ['Bearer named-value', { v: 3 }],
  ];
  expect(shop.requests.map(({ headers, body }) => [headers.authorization, body])).toEqual([
    ...expected,
    ...expected,
  ]);

  const again = await target.post('/v1/import', { bundle });
  expect([isUnchanged(again), again.missing_secrets]).toEqual([true, []]);
  expect((await target.send('DELETE', '/v1/tools/find')).status).toBe(409);
  expect((await target.send('DELETE', '/v1/secrets/SHOP')).status).toBe(409);
});

test('whatever two tenants hold, pins keep their meaning and a second import changes nothing', async () => {
  const history = fc.array(
    fc.record({ text: fc.constantFrom('a', 'b'), key: fc.constantFrom('', 'k1', 'k2') }),
    {
      maxLength: 5,
    },
  );
  const property = fc.asyncProperty(history, history, fc.nat(31), async (theirs, ours, mask) => {
    const [source, target] = await Promise.all(
      [theirs, ours].map(async (versions) => {
        const { api } = await stage();
        await api.put('/v1/models/main', model);
        for (const [index, { text, key }] of versions.entries()) {
          const webhook = { type: 'webhook', url: 'https://example.com', ...(key && { api_key: key }) };
          const { version } = await api.put('/v1/tools/find', { description: text, target: webhook });
          if (versions !== theirs || !(mask & (1 << index))) continue;
          await api.put(`/v1/agents/${text}${index}`, { model: 'main', tools: [{ name: 'find', version }] });
        }
        return api;
      }),
    );
    const bundle = await source.get('/v1/export');
    expect(isUnchanged(await source.post('/v1/import', { bundle }))).toBe(true);
    await target.post('/v1/import', { bundle });
    expect(isUnchanged(await target.post('/v1/import', { bundle }))).toBe(true);
    for (const { name, tools } of (await target.get('/v1/agents')).data) {
      expect((await target.get(`/v1/tools/find/versions/${tools[0].version}`)).description).toBe(name[0]);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 10 });
});

test('a tool changes together with the agent that overrides it, but cannot break one left out', async () => {
  const { api } = await stage();
  const hiding = (parameter: string) => ({
    agents: [
      {
        name: 'desk',
        model: 'main',
        tools: [{ name: 'find', inputs: { [parameter]: { default: 'eu', visible: false } } }],
      },
    ],
    tools: [{ name: 'find', ...mock(1), parameters: object({ [parameter]: string }) }],
    models: [model],
  });
  await api.post('/v1/import', bundleOf(hiding('region')));
  const alone = await api.send('POST', '/v1/import', bundleOf({ tools: hiding('zone').tools }));
  expect(alone.body).toMatchObject({ code: 'conflict', errors: [{ field: 'bundle.tools[0]' }] });
  expect(actions(await api.post('/v1/import', bundleOf(hiding('zone'))))).toEqual([
    'main unchanged 1',
    'find updated 2',
    'desk updated 2',
  ]);
});

test('a dry run shows what would change, without credentials, and saves nothing', async () => {
  const { api } = await stage();
  const tool = (url: string, api_key: string) => ({
    name: 'find',
    target: { type: 'webhook', url, api_key },
  });
  await api.put('/v1/tools/find', { ...tool('https://example.com/a', 'old-value'), description: 'Finds' });
  const before = await api.get('/v1/export');
  const request = bundleOf({ tools: [tool('https://example.com/b', 'new-value')], models: [model] });

  const rehearsal = await api.post('/v1/import', { ...request, dry_run: true });
  expect(rehearsal.changes[1].differences).toEqual([
    { field: 'target.url', before: 'https://example.com/a', after: 'https://example.com/b' },
    { field: 'target.api_key', before: '[redacted]', after: '[redacted] (new)' },
    { field: 'description', before: 'Finds' },
  ]);
  expect(await api.get('/v1/export')).toEqual(before);
  expect(await api.post('/v1/import', request)).toEqual({ ...rehearsal, dry_run: false });
});

const good = { name: 'good', ...mock(1) };
const webhookWith = (api_key: string) => ({ type: 'webhook', url: 'https://example.com', api_key });
test.each([
  [{ format: 2, gadgets: [] }, ['bundle.format']],
  [{ tool: [good] }, ['bundle.tool']],
  [
    { tools: [good, mock(1), { ...good, name: 'x', colour: 1 }] },
    ['bundle.tools[1].name', 'bundle.tools[2].colour'],
  ],
  [{ tools: [good, good] }, ['bundle.tools[1].name']],
  [{ tools: [good], agents: [{ name: 'a', model: 'absent' }] }, ['bundle.agents[0].model']],
  [
    {
      tools: [good],
      models: [model],
      agents: [{ name: 'a', model: 'main', tools: [{ name: 'good', version: 7 }] }],
    },
    ['bundle.agents[0].tools[0]'],
  ],
  [
    { tools: [{ name: 'x', target: webhookWith(`{secrets.${'x'.repeat(129)}}`) }] },
    ['bundle.tools[0].target'],
  ],
  [
    {
      tools: [
        { name: 'good', version: 1, target: webhookWith(`{secrets.literal_${'0'.repeat(32)}}`) },
        { ...good, version: 2 },
      ],
    },
    ['bundle.tools[0]'],
  ],
])('faulty bundle %# is refused whole, and its faults are named', async (sections, fields) => {
  const { api } = await stage();
  const { status, body } = await api.send('POST', '/v1/import', bundleOf(sections));
  expect([status, body.errors?.map(({ field }) => field)]).toEqual([400, fields]);
  expect(await api.get('/v1/export')).toMatchObject({ format: 1, tools: [], models: [], agents: [] });
});

test('an export without connectors has only the sections that the first release reads', async () => {
  const { api } = await stage();
  expect(await api.get('/v1/export')).toEqual({
    format: 1,
    models: [],
    tools: [],
    agents: [],
    workflows: [],
  });
});

test("the plan's limit counts what the tenant would hold, and a downgrade keeps what it has", async () => {
  const { api, toolbus } = await stage({ plan: 'starter' });
  const tools = (count: number, output = 1) =>
    bundleOf({ tools: Array.from({ length: count }, (_, n) => ({ name: `t${n}`, ...mock(output) })) });
  for (const dry_run of [true, false]) {
    const { body } = await api.send('POST', '/v1/import', { ...tools(4), dry_run });
    expect(body).toMatchObject({ code: 'plan_limit', detail: expect.stringContaining('would make 4') });
  }
  expect((await api.get('/v1/tools')).data).toEqual([]);
  await api.post('/v1/import', tools(3));
  await toolbus.operator.patch(`/v1/tenants/${api.id}`, { plan: 'builder' });
  await api.post('/v1/import', tools(4));
  await toolbus.operator.patch(`/v1/tenants/${api.id}`, { plan: 'starter' });
  expect(actions(await api.post('/v1/import', tools(4, 2)))).toContain('t3 updated 2');
  expect((await api.send('POST', '/v1/import', tools(5))).status).toBe(403);
});

test('JSON stays exact through an import and an export', async () => {
  const { api } = await stage();
  const output = '{"b":12345678901234567890,"2":"\\u0000\\ud800","__proto__":1}';
  await api.post('/v1/import', bundleOf({ tools: [{ name: 'find', ...mock(parseJson(output)) }] }));
  expect((await api.send('GET', '/v1/export')).text).toContain(output);
});
