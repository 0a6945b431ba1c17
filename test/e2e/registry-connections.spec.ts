import { newId } from '#contracts';
import { ensureBuilt } from '#testing';
import { object, string, useToolbus } from './agents/stage';

const stage = useToolbus(async () => (await ensureBuilt(), { ownPublicUrl: true }));

const TOKEN = '{connections.mail}';
const url = 'https://mail.example/send';
const parameters = object({ token: string });
const webhook = (target: object = {}) => ({ parameters, target: { type: 'webhook', url, ...target } });
const hidden = { inputs: { token: { visible: false, default: TOKEN } } };
const visible = { inputs: { token: { default: TOKEN } } };
const model = { provider: 'scripted', model: 'demo', options: { replies: [{ text: 'Hi' }] } };
const agentWith = (entry: object) => ({ model: 'main', tools: [{ name: 'send', ...entry }] });

async function tenant() {
  const { api } = await stage();
  await api.put('/v1/models/main', model);
  await api.put('/v1/tools/send', webhook());
  await api.put('/v1/tools/search', {
    target: { type: 'builtin', name: 'search_brave', config: { api_key: 'k' } },
  });
  await api.put('/v1/agents/desk', { model: 'main' });
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'send' }] });
  return api;
}

test.each<[string, string, object]>([
  ['an api_key', 'tools', webhook({ api_key: TOKEN })],
  ['basic_auth', 'tools', webhook({ basic_auth: `me:${TOKEN}` })],
  ['a header', 'tools', webhook({ headers: { 'X-Token': TOKEN } })],
  ['a path and a query', 'tools', webhook({ url: `${url}/${TOKEN}?t=${TOKEN}` })],
  ['a body', 'tools', webhook({ body: { t: TOKEN } })],
  ['a hidden default', 'tools', { ...webhook(), ...hidden }],
  ["a worker's hidden default", 'tools', { parameters, target: { type: 'worker' }, ...hidden }],
  ['an MCP target', 'tools', webhook({ type: 'mcp', tool: 'send', api_key: TOKEN })],
  ...['n8n', 'make', 'dify'].map((type): [string, string, object] => [
    type,
    'tools',
    webhook({ type, api_key: TOKEN }),
  ]),
  ['a built-in', 'tools', { target: { type: 'builtin', name: 'search_brave', config: { api_key: TOKEN } } }],
  ["an agent's headers", 'agents', agentWith({ headers: { Authorization: `Bearer ${TOKEN}` } })],
  ["an agent's config", 'agents', agentWith({ name: 'search', config: { api_key: TOKEN } })],
  ["an agent's hidden default", 'agents', agentWith(hidden)],
])('a connection in %s needs its connector, and keeps it from being deleted', async (_place, kinds, body) => {
  const api = await tenant();
  const path = `/v1/${kinds}/x`;
  const early = await api.send('PUT', path, body);
  expect([early.status, early.body.detail]).toEqual([400, expect.stringContaining('/v1/connectors/mail')]);
  await api.put('/v1/connectors/mail', { type: 'key' });
  const { text } = await api.send('PUT', path, body);
  expect([text.includes(TOKEN), text.includes('[redacted]')]).toEqual([true, false]);
  const refused = await api.send('DELETE', '/v1/connectors/mail');
  expect([refused.status, refused.body.detail]).toEqual([409, expect.stringContaining('"x"')]);
  await api.delete(path);
  await api.delete('/v1/connectors/mail');
});

test('a connection is refused wherever it would be shown, stored, or choose a server', async () => {
  const api = await tenant();
  await api.put('/v1/connectors/mail', { type: 'key' });
  await api.put('/v1/tools/hides', { ...webhook(), ...hidden });
  const conversation = (tool: object) => ({ agent: 'desk', tools: [tool] });
  const places: [string, string, object][] = [
    ['tools/x', 'target.url', webhook({ url: TOKEN })],
    ['tools/x', 'target.url', webhook({ url: `https://${TOKEN}.mail.example/` })],
    ['tools/x', 'target.url', webhook({ url: `https://mail.example${TOKEN}` })],
    ['tools/x', 'target.url', webhook({ url: `https://mail.example:${TOKEN}/` })],
    [
      'tools/x',
      'target.config.base_url',
      { target: { type: 'builtin', name: 'search_searxng', config: { base_url: TOKEN } } },
    ],
    ['tools/x', 'inputs.token.default', { ...webhook(), ...visible }],
    ['tools/x', 'examples[0]', { ...webhook(), examples: [{ arguments: { token: TOKEN } }] }],
    ['tools/x', 'once.key', { ...webhook(), once: { key: TOKEN } }],
    ['tools/x', 'inputs', { parameters, target: { type: 'workflow', name: 'flow' }, ...hidden }],
    ['models/x', 'api_key', { provider: 'openai', model: 'm', api_key: TOKEN }],
    ['models/x', 'headers.X-A', { provider: 'openai', model: 'm', api_key: 'k', headers: { 'X-A': TOKEN } }],
    ['phone-lines/x', 'auth_token', { agent: 'desk', auth_token: TOKEN }],
    [
      'agents/x',
      'tools[0].inputs.token.default',
      agentWith({ name: 'hides', inputs: { token: { visible: true } } }),
    ],
    ['workflows/x', 'nodes[0]', { nodes: [{ id: 'a', tool: 'send', arguments: { token: TOKEN } }] }],
    [
      'connectors/x',
      'client_secret',
      { type: 'oauth2', preset: 'github', client_id: 'id', client_secret: TOKEN },
    ],
    ['subscriptions', 'url', { url: `${url}?t=${TOKEN}`, events: ['call.unknown'] }],
    ['conversations', 'tools[0].headers', conversation({ name: 'send', headers: { 'X-A': TOKEN } })],
    ['conversations', 'tools[0].inputs', conversation({ name: 'send', ...hidden })],
    [
      'conversations',
      'tools[0].inputs',
      conversation({
        name: 'own',
        parameters,
        target: { type: 'worker', group: newId() },
        ...hidden,
      }),
    ],
  ];
  for (const [path, field, body] of places) {
    const reply = await api.send(path.endsWith('/x') ? 'PUT' : 'POST', `/v1/${path}`, body);
    expect([path, reply.status, reply.body.errors]).toEqual([
      path,
      400,
      [{ field, message: expect.stringMatching(/connections|must be the secret itself/) }],
    ]);
  }
});

test('in a prompt a connection stays as written, as a secret does', async () => {
  const { api, agent, turn } = await stage();
  await api.put('/v1/connectors/mail', { type: 'key' });
  await api.put('/v1/users/ann/connections/mail', { access_token: 'hunter-22' });
  const states = [{ name: 'a', prompt: `Then ${TOKEN}` }];
  const fake = await agent({ prompt: `First ${TOKEN}`, starting_state: 'a', states }, ['Hi.']);
  await turn({ user: 'ann' });
  expect(fake.requests[0].messages[0].content).toMatch(/First {connections.mail}.*Then {connections.mail}/s);
});

test('a misspelt connection is refused, and not sent as it is written', async () => {
  const api = await tenant();
  for (const api_key of ['{ connections.mail }', '{connections.mail', '{connections.{vars.name}}']) {
    const { status, body } = await api.send('PUT', '/v1/tools/x', webhook({ api_key }));
    expect([api_key, status, body.errors?.[0].field]).toEqual([api_key, 400, 'target.api_key']);
  }
});

test('a pin keeps the connector of an older version, and a bundle carries it in any order', async () => {
  const api = await tenant();
  await api.put('/v1/connectors/mail', { type: 'key' });
  await api.put('/v1/tools/send', webhook({ api_key: TOKEN }));
  await api.put('/v1/agents/desk', agentWith({ version: 2 }));
  await api.put('/v1/tools/send', webhook());
  expect((await api.send('DELETE', '/v1/connectors/mail')).status).toBe(409);

  const { connectors, ...rest } = await api.get('/v1/export');
  const { api: other } = await stage();
  const { status, body } = await other.send('POST', '/v1/import', { bundle: rest });
  expect([status, body.errors]).toEqual([
    400,
    [{ field: 'bundle.agents[0].tools[0]', message: expect.stringContaining('connector "mail"') }],
  ]);
  await other.post('/v1/import', { bundle: { ...rest, connectors } });
  expect((await other.send('DELETE', '/v1/connectors/mail')).status).toBe(409);

  await api.delete('/v1/agents/desk');
  await api.delete('/v1/connectors/mail');
  expect((await api.send('POST', '/v1/tools/send/versions/2/restore')).status).toBe(400);
});

test('the catalogue takes a connection for no literal key, and Dify says why it cannot read with one', async () => {
  const api = await tenant();
  const install = () =>
    api.send('POST', '/v1/catalog/brave_search/install', { settings: { api_key: TOKEN } });
  expect((await install()).body.detail).toContain('connector "mail"');
  await api.put('/v1/connectors/mail', { type: 'key' });
  expect((await install()).status).toBe(200);
  expect((await api.get('/v1/tools/search_brave')).target.config.api_key).toBe(TOKEN);
  expect((await api.get('/v1/secrets')).data).toEqual([]);

  await api.put('/v1/tools/app', webhook({ type: 'dify', api_key: TOKEN }));
  const { status, body } = await api.send('POST', '/v1/tools/app/refresh-parameters');
  expect([status, body.detail]).toEqual([
    409,
    expect.stringContaining(`${TOKEN}, which has a token only in a call`),
  ]);
});
