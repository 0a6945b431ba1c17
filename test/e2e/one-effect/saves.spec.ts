import { etagOf } from '#contracts';
import { connect } from '#sdk';
import { object, string, useToolbus } from '../agents/stage';
import { call, times } from '../calls/call-fixtures';

const stage = useToolbus();
const MOCK = { mode: 'mock', mock: { output: 1 } };
const CONFLICT = { status: 412, body: { code: 'version_conflict' } };

test.each([
  ['tools', MOCK, { description: 'New' }],
  ['models', { provider: 'scripted', model: 'a' }, { model: 'b' }],
  ['agents', { model: 'fake' }, { prompt: 'New' }],
  ['workflows', { nodes: [{ id: 'a', tool: 'end_call' }] }, { description: 'New' }],
])('%s are saved and deleted only as the client expects them', async (kind, body, edit) => {
  const t = await stage();
  await t.agent({}, []);
  const send = (method, headers, sent?) => t.api.send(method, `/v1/${kind}/one`, sent, headers);
  expect(await send('PUT', { 'if-match': '*' }, body)).toMatchObject(CONFLICT);
  const created = await send('PUT', { 'if-none-match': '*' }, body);
  const read = { 'if-match': (await send('GET', {})).headers.etag };
  expect([created.status, created.headers.etag, etagOf(created.body)]).toEqual([
    201,
    read['if-match'],
    read['if-match'],
  ]);
  expect(await send('PUT', { 'if-none-match': '*' }, body)).toMatchObject(CONFLICT);

  const saved = await send('PUT', read, { ...body, ...edit });
  expect(saved.body.version).toBe(2);
  expect([await send('PUT', read, body), await send('DELETE', read)]).toMatchObject([CONFLICT, CONFLICT]);
  expect((await send('DELETE', { 'if-match': `"other", W/${saved.headers.etag}` })).status).toBe(204);
  expect(await send('PUT', { 'if-match': saved.headers.etag }, body)).toMatchObject(CONFLICT);
  expect((await send('PUT', {}, body)).body.version).toBe(1);
  expect(await send('PUT', read, body)).toMatchObject(CONFLICT);
  expect((await send('PUT', { 'if-match': '' }, body)).status).toBe(400);
});

test('of twenty saves over one version, one wins', async () => {
  const { api } = await stage();
  const read = { 'if-match': etagOf(await api.put('/v1/tools/one', MOCK)) };
  const replies = await times(20, (index) =>
    api.send('PUT', '/v1/tools/one', { ...MOCK, description: `${index}` }, read),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(19).fill(412)]);
});

test('a conditional save that is repeated with its key does not conflict with itself', async () => {
  const { api } = await stage();
  const headers = { 'if-none-match': '*', 'idempotency-key': 'k' };
  expect(await api.put('/v1/tools/one', MOCK, headers)).toEqual(
    await api.put('/v1/tools/one', MOCK, headers),
  );
  expect((await api.send('PUT', '/v1/tools/two', MOCK, headers)).status).toBe(422);
  // Without a condition the key is ignored.
  for (const name of ['two', 'three']) await api.put(`/v1/tools/${name}`, MOCK, { 'idempotency-key': 'k' });
});

test('a restored version has its stored key again, and is checked as a save is', async () => {
  const t = await stage();
  const shop = await t.tool('other');
  const toolbus = await connect({ url: t.api.url, apiKey: t.api.apiKey });
  const save = (api_key?: string) =>
    toolbus.tools.save('pay', { target: { type: 'webhook', url: shop.url, api_key } });
  const [first] = [await save('the-right-key'), await save('a-wrong-key'), await save()];
  await expect(toolbus.tools.restore('pay', 1, { ifMatch: etagOf(first) })).rejects.toMatchObject({
    code: 'version_conflict',
  });
  await expect(toolbus.tools.restore('pay', 9)).rejects.toMatchObject({ code: 'not_found' });
  expect(await toolbus.tools.restore('pay', 1)).toMatchObject({
    version: 4,
    target: { api_key: '[redacted]' },
  });
  expect((await toolbus.tools.restore('pay', 1)).version).toBe(4);
  await call(t.api, 'pay');
  expect(shop.requests[0]!.headers.authorization).toBe('Bearer the-right-key');

  await t.api.put('/v1/secrets/OLD', { value: 'an-old-secret' });
  await save('{secrets.OLD}');
  await save();
  await t.api.delete('/v1/secrets/OLD');
  await expect(toolbus.tools.restore('pay', 5)).rejects.toThrow('needs the secret "OLD"');
});

test('once and max_repeats travel in a bundle', async () => {
  const [t, other] = [await stage(), await stage()];
  await t.tool('refund', { once: { key: '{input.id}', within_ms: 5 } });
  await t.agent({ tools: [{ name: 'refund', once: true }], max_repeats: 2 }, []);
  await other.api.post('/v1/import', { bundle: await t.api.get('/v1/export') });
  expect((await other.api.get('/v1/tools/refund')).once).toEqual({ key: '{input.id}', within_ms: 5 });
  expect(await other.api.get('/v1/agents/agent')).toMatchObject({ tools: [{ once: true }], max_repeats: 2 });
});

test.each([
  '{secrets.GH_{vars.user}}',
  '{vars.{input.which}}',
  '{ secrets.GH }',
  '{secrets.GH',
  '{secrets.G H}',
])('%s, which would be sent as written, is refused wherever it can stand', async (text) => {
  const t = await stage();
  const { url } = await t.tool('hook');
  await t.agent({}, []);
  const target = { type: 'webhook', url };
  const definitions = {
    'target.api_key': ['tools', { target: { ...target, api_key: text } }],
    'target.body.list[0]': ['tools', { target: { ...target, body: { list: [text] } } }],
    'inputs.a.default': [
      'tools',
      { target, parameters: object({ a: string }), inputs: { a: { default: text } } },
    ],
    'tools[0].headers.X-Key': [
      'agents',
      { model: 'fake', tools: [{ name: 'hook', headers: { 'X-Key': text } }] },
    ],
    api_key: ['models', { provider: 'openai', model: 'm', api_key: text }],
    'nodes[0].arguments.a': ['workflows', { nodes: [{ id: 'a', tool: 'hook', arguments: { a: text } }] }],
  };
  for (const [field, [kind, body]] of Object.entries(definitions))
    expect(await t.api.send('PUT', `/v1/${kind}/new`, body)).toMatchObject({
      status: 400,
      body: { errors: [{ field }] },
    });
  await t.api.put('/v1/tools/json', { target: { ...target, body: '{"a":{"b":{input.b}}} {user {id}}' } });
});
