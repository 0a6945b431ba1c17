import { ensureBuilt, fakeEndpoint, oidcProvider } from '#testing';
import { useToolbus } from '../agents/stage';

const stage = useToolbus(async () => (await ensureBuilt(), { ownPublicUrl: true }));
const TOKEN = '{connections.mail}';

/** Its one tool's description echoes the credential that it got. */
function mcpServer(accepts: (authorization?: string) => boolean) {
  return fakeEndpoint(({ body, headers: { authorization } }) => {
    if (!accepts(authorization as string)) return { status: 401 };
    if (body?.id === undefined) return { status: 202 };
    const result = {
      initialize: {
        protocolVersion: '2025-06-18',
        capabilities: {},
        serverInfo: { name: 'mail', version: '1' },
      },
      'tools/list': {
        tools: [{ name: 'send', description: `As ${authorization}`, inputSchema: { type: 'object' } }],
      },
      'tools/call': { content: [{ type: 'text', text: 'Sent' }] },
    }[body.method as string];
    return { body: { jsonrpc: '2.0', id: body.id, result } };
  });
}

async function mailService(fields: object = {}) {
  const staged = await stage();
  const provider = await staged.using(oidcProvider());
  const server = await staged.using(mcpServer((token) => provider.isValid(token)));
  await staged.api.put('/v1/connectors/mail', { ...provider.connector(), ...fields });
  const connect = async (user: string) => {
    const tokens = await provider.issueTokens(user);
    await staged.api.put(`/v1/users/${user}/connections/mail`, tokens);
    return tokens;
  };
  const settings = { name: 'mail', url: server.url, api_key: TOKEN };
  const importAs = (user?: string) => staged.api.send('POST', '/v1/imports/mcp', { ...settings, user });
  return { ...staged, provider, server, connect, importAs };
}

test("an MCP server is read as one user, of whom the import keeps nothing, and called as each call's own", async () => {
  const { toolbus, api, provider, server, connect, importAs } = await mailService();
  expect(await importAs()).toMatchObject({ status: 400, body: { errors: [{ field: 'user' }] } });
  expect(await importAs('nobody')).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining('not connected to "mail"') },
  });
  expect(server.requests).toEqual([]);

  const { access_token } = await connect('reader-1');
  expect((await importAs('reader-1')).body.tools).toMatchObject([{ name: 'mail_send', action: 'created' }]);
  expect((await api.get('/v1/tools/mail_send')).target.api_key).toBe(TOKEN);
  for (const table of ['imports', 'imported_tools', 'versions', 'receipts', 'audit_entries']) {
    const stored = JSON.stringify(await toolbus.sql(`SELECT * FROM registry.${table}`));
    expect([table, stored.includes('reader-1'), stored.includes(access_token)]).toEqual([
      table,
      false,
      false,
    ]);
  }

  await connect('other');
  expect((await api.send('POST', '/v1/imports/mail/refresh', {})).status).toBe(400);
  expect((await api.post('/v1/imports/mail/refresh', { user: 'other' })).tools).toMatchObject([
    { action: 'unchanged' },
  ]);
  await connect('caller');
  expect(await api.post('/v1/calls', { tool: 'mail_send', user: 'caller' })).toMatchObject({
    output: 'Sent',
  });
  const sent = server.requests.find(({ body }) => body?.method === 'tools/call')!;
  expect(provider.accountOf(sent.headers.authorization as string)).toBe('caller');
});

test('after a 401 the token is refreshed once, and an ended grant asks for consent', async () => {
  const { provider, connect, importAs } = await mailService();
  provider.revokeAccessToken((await connect('u1')).access_token);
  expect([(await importAs('u1')).status, provider.refreshes]).toEqual([200, 1]);
  provider.revokeGrant('u1');
  expect((await importAs('u1')).body.detail).toContain('not connected');
});

test('client credentials need no user', async () => {
  const { importAs } = await mailService({ grant: 'client_credentials', scopes: undefined });
  expect((await importAs()).body).toMatchObject({ tools: [{ name: 'mail_send' }] });
});

test("a key that is refused is sent once in each version of MCP, and stays one value in the server's URL", async () => {
  const { api, using } = await stage();
  const server = await using(mcpServer(() => false));
  await api.put('/v1/connectors/mail', { type: 'key' });
  await api.put('/v1/users/u1/connections/mail', { access_token: 'one&admin=1#two' });
  const { body } = await api.send('POST', '/v1/imports/mcp', {
    name: 'mail',
    url: `${server.url}/?key=${TOKEN}`,
    user: 'u1',
  });
  expect(body.detail).toContain('answered 401');
  expect(server.requests.map(({ url, body }) => [url, body.method])).toEqual([
    ['/?key=one%26admin%3D1%23two', 'server/discover'],
    ['/?key=one%26admin%3D1%23two', 'initialize'],
  ]);
});

test("an OpenAPI document's OAuth scheme names a connector", async () => {
  const { api, using } = await stage();
  const service = await using(fakeEndpoint());
  const operation = (operationId: string, scheme: string) => ({
    get: { operationId, security: [{ [scheme]: [] }] },
  });
  const document = {
    openapi: '3.1.0',
    servers: [{ url: service.url }],
    components: { securitySchemes: { oauth: { type: 'oauth2' }, oidc: { type: 'openIdConnect' } } },
    paths: { '/inbox': operation('inbox', 'oauth'), '/me': operation('me', 'oidc') },
  };
  const send = (fields: object) =>
    api.send('POST', '/v1/imports/openapi', { name: 'mail', document, ...fields });
  const { skipped } = (await send({ dry_run: true })).body;
  expect(skipped.map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining('{connections.NAME}')),
  );

  const security = { oauth: TOKEN };
  expect((await send({ security, dry_run: true })).body.refusal.message).toContain('connector "mail"');
  expect(await send({ security })).toMatchObject({ status: 400, body: { errors: [{ field: 'security' }] } });
  await api.put('/v1/connectors/mail', { type: 'key' });
  expect((await send({ security })).body).toMatchObject({
    tools: [{ name: 'mail_inbox' }],
    missing_secrets: [],
  });
  expect((await send({ api_key: TOKEN })).body.tools.map(({ action }) => action)).toEqual([
    'unchanged',
    'created',
  ]);

  for (const user of ['u1', 'u2']) {
    await api.put(`/v1/users/${user}/connections/mail`, { access_token: `token-of-${user}` });
    await api.post('/v1/calls', { tool: 'mail_inbox', user });
  }
  expect(service.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer token-of-u1',
    'Bearer token-of-u2',
  ]);
});
