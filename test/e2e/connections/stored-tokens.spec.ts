import { Client } from 'pg';
import { newId, SaveConnection } from '#contracts';
import { until } from '#testing';
import { formOf, headingOf, pathOf, useAccounts, visit } from './accounts';

const accounts = useAccounts({ replicas: { registry: 1 }, services: ['gateway', 'registry'] });

async function withKeyConnector() {
  const stage = await accounts();
  await stage.api.put('/v1/connectors/mail', { type: 'key' });
  return stage;
}

test('stored tokens are replaced, listed by page without their values, and audited without the user', async () => {
  const { api, outcome, toolbus } = await withKeyConnector();
  await api.put('/v1/connectors/notes', { type: 'key' });
  const revision = async () =>
    (await toolbus.sql('SELECT revision FROM registry.tenants WHERE id = $1', [api.id]))[0];
  const before = await revision();
  const save = (name: string, access_token: string) =>
    api.send('PUT', pathOf('ann@acme', name), { access_token });

  const replies = [
    await save('mail', 'token-1'),
    await save('mail', 'token-2'),
    await save('notes', 'token-3'),
  ];

  expect([replies.map(({ status }) => status), await outcome('ann@acme')]).toEqual([
    [201, 200, 201],
    'token-2',
  ]);
  const first = await api.get('/v1/users/ann@acme/connections?limit=1');
  const second = await api.get(`/v1/users/ann@acme/connections?cursor=${first.next_cursor}`);
  expect([...first.data, ...second.data]).toEqual([replies[1]!.body, replies[2]!.body]);
  await api.delete(pathOf('ann@acme'));
  const { data: entries } = await api.get('/v1/audit?limit=4');
  expect(entries.map(({ action, target }) => `${action} ${target}`).sort()).toEqual([
    'connections.delete mail',
    'connections.save mail',
    'connections.save mail',
    'connections.save notes',
  ]);
  expect(JSON.stringify(entries)).not.toMatch(/ann@|token-/);
  expect(JSON.stringify([first, second])).not.toContain('token-');
  expect(await revision()).toEqual(before);
});

test.each<[string, object, number, string]>([
  [pathOf('ann', 'missing'), { access_token: 'a' }, 404, 'no connector "missing"'],
  [pathOf('ann'), { access_token: 'a\r\nX-Other: 1' }, 400, 'access_token'],
  [pathOf('ann'), { access_token: 'a', refresh_token: 'r' }, 400, 'refresh_token'],
  [pathOf('ann'), { access_token: 'a', expires_in: -1 }, 400, 'expires_in'],
  [pathOf('a'.repeat(201)), { access_token: 'a' }, 400, 'id'],
])('PUT %s %j is refused', async (path, body, status, cause) => {
  const { api } = await withKeyConnector();
  const reply = await api.send('PUT', path, body);
  expect([reply.status, reply.body.detail]).toEqual([status, expect.stringContaining(cause)]);
});

test('a request that is delivered again does not bring back older tokens', async () => {
  const { api, bus, outcome } = await withKeyConnector();
  const caller = { tenant_id: api.id, key_id: newId(), scopes: [], limits: {} };
  const request = {
    request_id: newId(),
    caller,
    params: { id: 'ann', name: 'mail' },
    query: {},
    body: { access_token: 'old' },
  };
  await bus.request(SaveConnection, request);
  await api.put(pathOf('ann'), { access_token: 'new' });

  await bus.request(SaveConnection, request);

  expect(await outcome('ann')).toBe('new');
});

test("neither another tenant nor another user's key reaches a connection", async () => {
  const [own, other] = [await withKeyConnector(), await withKeyConnector()];
  await own.api.put(pathOf('ann'), { access_token: 'hers' });
  const { api_key } = await own.api.post('/v1/keys', { scopes: ['run', 'read'], user: 'bob' });
  const bob = own.toolbus.client(api_key);

  expect([await other.statusOf('ann'), (await other.outcome('ann')).type]).toEqual([
    undefined,
    'unconnected',
  ]);
  expect((await other.api.send('DELETE', pathOf('ann'))).status).toBe(404);
  const replies = await Promise.all([
    bob.send('GET', '/v1/users/ann/connections'),
    bob.send('PUT', pathOf('ann'), { access_token: 'his' }),
    bob.send('POST', `${pathOf('ann')}/link`),
    bob.send('POST', `${pathOf('ann')}/confirm`, { confirmation: 'x' }),
    bob.send('DELETE', pathOf('ann')),
    bob.send('POST', `${pathOf('bob')}/link`),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 200]);
  expect(await own.outcome('ann')).toBe('hers');
});

test("a token that is copied into another user's row does not open there", async () => {
  const { api, toolbus, reveal } = await withKeyConnector();
  await api.put(pathOf('ann'), { access_token: 'hers' });
  await toolbus.sql("UPDATE registry.connections SET user_id = 'bob' WHERE tenant_id = $1", [api.id]);
  await expect(reveal('bob')).rejects.toMatchObject({ code: 'internal' });
});

test('a request gets its secrets and tokens together, or the obstacle that matters most', async () => {
  const { api, reveal, rowsOf } = await withKeyConnector();
  await api.put('/v1/connectors/notes', { type: 'key' });
  await api.put('/v1/secrets/APP', { value: 'app-secret' });
  await api.put(pathOf('ann'), { access_token: 'hers' });
  const names = ['mail', 'notes'];

  expect(await reveal('ann', { names, as_stored: true })).toEqual({
    secrets: {},
    connections: { mail: 'hers' },
    webhook_secret: api.webhookSecret,
  });
  expect(await rowsOf('connection_links')).toEqual([]);
  expect(await reveal('ann', { names }, { names: ['APP'] })).toMatchObject({
    secrets: { APP: 'app-secret' },
    connections: { mail: 'hers' },
    obstacle: { type: 'unconnected', connector: 'notes' },
  });
  expect((await reveal('ann', { names: [...names, '\u0000'] })).obstacle).toMatchObject({
    error: { code: 'missing_connector' },
  });
  for (const as_stored of [false, true])
    expect((await reveal(undefined, { as_stored })).obstacle).toMatchObject({
      error: { code: 'missing_user' },
    });
});

describe('DELETE', () => {
  test('revokes the tokens at the service', async () => {
    const { api, provider, statusOf } = await accounts();
    const service = await provider();
    const tokens = await service.issueTokens('ann');
    await api.put(pathOf('ann'), tokens);

    await api.delete(pathOf('ann'));

    expect([await statusOf('ann'), service.isValid(tokens.access_token)]).toEqual([undefined, false]);
    expect(service.requests.map((each) => formOf(each).token)).toContain(tokens.refresh_token);
    expect((await api.send('DELETE', pathOf('ann'))).status).toBe(404);
  });

  test.each([
    ['fails', { status: 500 }],
    ['hangs', () => new Promise<void>(() => undefined)],
  ])('forgets them when the service %s', async (_, answer) => {
    const { api, fakeService, rowsOf } = await accounts();
    const service = await fakeService(answer);
    await api.put(pathOf('ann'), { access_token: 'hers' });

    await api.delete(pathOf('ann'));

    expect([await rowsOf('connections'), service.requests.map(({ path }) => path)]).toEqual([
      [],
      ['/revoke'],
    ]);
  });
});

test('without a public address there is no link, and the error says what to set', async () => {
  const { api, toolbus, outcome } = await withKeyConnector();
  await toolbus.restart('registry', 0, { TOOLBUS_PUBLIC_URL: '' });

  const { status, body } = await api.send('POST', `${pathOf('ann')}/link`);

  expect([status, body.detail]).toEqual([409, expect.stringContaining('TOOLBUS_PUBLIC_URL')]);
  expect(await outcome('ann')).toEqual({ type: 'unconnected', connector: 'mail' });
  await toolbus.restart('registry');
});

test('a service at an address that is not allowed is neither saved with http nor asked', async () => {
  const { api, toolbus, fakeService, outcome, link } = await accounts();
  const service = await fakeService({ body: { access_token: 'new' } });
  await api.put(pathOf('ann'), { access_token: 'old', refresh_token: 'r', expires_in: 0 });
  await toolbus.restart('registry', 0, { TOOLBUS_EGRESS_ALLOW: '' });

  const saving = await api.send('PUT', '/v1/connectors/other', service.connector);

  expect([saving.status, saving.body.detail]).toEqual([
    400,
    expect.stringContaining('must start with https://'),
  ]);
  expect((await outcome('ann')).error.message).toContain('TOOLBUS_EGRESS_ALLOW');
  expect((await visit(await link('bob'))).text).toContain('needs https');
  const secure = { type: 'oauth2', resource: service.url.replace('http:', 'https:') };
  await api.put('/v1/connectors/mail', secure);
  expect((await visit(await link('bob'))).text).toContain('not a public address');
  expect(service.requests).toEqual([]);
  await toolbus.restart('registry');
});

// Last, since it leaves the stored data under another key.
test('tokens, links and consents under way follow a rotation of the key, which may end after the start', async () => {
  const { api, toolbus, provider, link, outcome, age } = await accounts();
  await toolbus.sql('DELETE FROM registry.connections');
  const service = await provider();
  await api.put(pathOf('ann'), await service.issueTokens('ann'));
  await Promise.all(
    Array.from({ length: 450 }, (_, index) =>
      api.put(pathOf(`user-${index}`), { access_token: `token-${index}` }),
    ),
  );
  const url = await link('bob');
  const { finish } = await service.authorize(url, 'bob');
  const TOOLBUS_SECRET_KEY = 'the-next-key-'.repeat(3);
  const hasFinished = () => toolbus.logs().includes('Every stored secret and token is encrypted');
  // A locked row stands for more rows than a start has time for.
  const locker = new Client(toolbus.databaseUrl);
  await locker.connect();
  await locker.query("BEGIN; SELECT FROM registry.connections WHERE user_id = 'user-0' FOR UPDATE");

  await toolbus.restart('registry', 0, {
    TOOLBUS_SECRET_KEY,
    TOOLBUS_PREVIOUS_SECRET_KEYS: toolbus.env.TOOLBUS_SECRET_KEY!,
  });
  await until('the warning', () => toolbus.logs().includes('Keep the previous keys'));
  expect([await outcome('user-0'), hasFinished()]).toEqual(['token-0', false]);
  await locker.end();
  await until('the rotation to finish', hasFinished);
  await toolbus.restart('registry', 0, { TOOLBUS_SECRET_KEY });

  expect(await link('bob')).toBe(url);
  expect(headingOf(await finish())).toBe('Connected');
  const tokens = await Promise.all(Array.from({ length: 450 }, (_, index) => outcome(`user-${index}`)));
  expect(tokens).toEqual(tokens.map((_, index) => `token-${index}`));
  await age();
  expect(service.accountOf(await outcome('ann'))).toBe('ann');
});
