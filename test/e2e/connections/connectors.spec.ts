import { formOf, pathOf, useAccounts, visit } from './accounts';

const accounts = useAccounts();
// Saving asks no server, and these tests make no link or call with it.
const CONNECTOR = {
  type: 'oauth2',
  issuer: 'https://id.example',
  client_id: 'client',
  client_secret: 'hunter2',
};

describe('a connector', () => {
  test('has versions and a redirect URI, hides its secret, and can be sent back as it was read', async () => {
    const { api, redirectUri } = await accounts();
    const first = await api.send('PUT', '/v1/connectors/mail', CONNECTOR);
    expect([first.status, first.body]).toMatchObject([
      201,
      { version: 1, grant: 'authorization_code', client_secret: '[redacted]', redirect_uri: redirectUri },
    ]);

    expect(await api.put('/v1/connectors/mail', await api.get('/v1/connectors/mail'))).toEqual(first.body);
    expect((await api.put('/v1/connectors/mail', { ...first.body, scopes: ['a'] })).version).toBe(2);
    expect((await api.get('/v1/connectors/mail/versions')).data[1]).toEqual(first.body);
    const key = await api.put('/v1/connectors/notes', { type: 'key' });
    expect([key.grant, key.redirect_uri]).toEqual([undefined, undefined]);
    expect((await api.get('/v1/connectors')).data.map(({ name }) => name)).toEqual(['mail', 'notes']);
  });

  test.each<[string, object]>([
    ['issuer', { issuer: undefined }],
    ['issuer', { issuer: 'id.example' }],
    ['issuer', { issuer: 'https://id.example?a=1' }],
    ['issuer', { issuer: 'https://user:password@id.example' }],
    ['token_url', { authorization_url: 'https://id.example/a' }],
    ['authorization_url', { token_url: 'https://id.example/t' }],
    ['resource', { resource: 'https://mcp.example/#a' }],
    ['return_url', { return_url: 'javascript:alert(1)' }],
    ['client_id', { client_id: undefined }],
    ['client_id', { client_id: '{secrets.ID}' }],
    ['client_secret', { client_secret: '{vars.secret}' }],
    ['client_secret', { client_secret: '{connections.mail}' }],
    ['client_secret', { client_secret: '{secrets.MISSING}' }],
    ['client_secret', { grant: 'client_credentials', client_secret: undefined }],
    ['return_url', { grant: 'client_credentials', return_url: 'https://app.example' }],
    ['scopes[1]', { scopes: ['read', 'read write'] }],
    [
      'authorization_params.redirect_uri',
      { authorization_params: { redirect_uri: 'https://other.example' } },
    ],
    ['issuer', { type: 'key' }],
  ])('is refused for its %s: %j', async (field, change) => {
    const { api } = await accounts();
    const { status, body } = await api.send('PUT', '/v1/connectors/mail', { ...CONNECTOR, ...change });
    expect([status, body.errors?.[0].field]).toEqual([400, field]);
  });

  test('travels in a bundle without its secret, and says which secret it then needs', async () => {
    const [from, to] = [await accounts(), await accounts()];
    const service = await from.fakeService({ body: { access_token: 'new' } });
    const bundle = await from.api.get('/v1/export');
    expect(JSON.stringify(bundle)).not.toMatch(/client-secret|redirect_uri/);

    const { missing_secrets } = await to.api.post('/v1/import', { bundle });

    await to.api.put(pathOf('ann'), { access_token: 'old', refresh_token: 'r', expires_in: 0 });
    expect((await to.outcome('ann')).error.message).toContain(missing_secrets[0]);
    await to.api.put(`/v1/secrets/${missing_secrets[0]}`, { value: 'set-later' });
    await to.age();
    expect([await to.outcome('ann'), formOf(service.requests[0]!).client_secret]).toEqual([
      'new',
      'set-later',
    ]);
    expect((await to.api.send('DELETE', `/v1/secrets/${missing_secrets[0]}`)).status).toBe(409);
  });

  test.each<[object, object, string | undefined]>([
    [{}, { client_id: 'client', client_secret: 'secret' }, undefined],
    [{ client_auth: 'basic' }, {}, `Basic ${btoa('client:secret')}`],
    [{ client_secret: undefined }, { client_id: 'client' }, undefined],
  ])('with %j authenticates as asked', async (fields, inForm, authorization) => {
    const { api, fakeService, outcome } = await accounts();
    const service = await fakeService(
      { body: { access_token: 'new' } },
      { client_secret: 'secret', ...fields },
    );
    await api.put(pathOf('ann'), { access_token: 'old', refresh_token: 'r', expires_in: 0 });
    await outcome('ann');

    const [request] = service.requests;
    expect(formOf(request!)).toEqual({ grant_type: 'refresh_token', refresh_token: 'r', ...inForm });
    expect(request!.headers.authorization).toBe(authorization);
  });
});

describe("a connector's connections", () => {
  const TOKENS = { access_token: 'access', refresh_token: 'refresh', expires_in: 3600 };

  test('outlive a new secret, scopes, consent URL or return_url', async () => {
    const { api, fakeService, outcome } = await accounts();
    const { connector, url } = await fakeService({}, { revocation_url: undefined });
    await api.put(pathOf('ann'), TOKENS);

    const edits = {
      client_secret: 'next',
      scopes: ['a'],
      authorization_url: `${url}/a`,
      revocation_url: `${url}/r`,
    };
    await api.put('/v1/connectors/mail', { ...connector, ...edits, return_url: 'https://app.example' });

    expect(await outcome('ann')).toBe('access');
  });

  test.each(['token_url', 'revocation_url', 'issuer', 'resource', 'client_id'])(
    'are sent nowhere once its %s has changed, and come back with the earlier version',
    async (field) => {
      const { api, fakeService, outcome, statusOf, reveal } = await accounts();
      const other = await fakeService({});
      const service = await fakeService({});
      for (const user of ['ann', 'bob']) await api.put(pathOf(user), TOKENS);

      await api.put('/v1/connectors/mail', { ...service.connector, [field]: other.url });

      expect([await statusOf('ann'), (await outcome('ann', 'access')).type]).toEqual([
        'needs_consent',
        'unconnected',
      ]);
      expect((await reveal('ann', { as_stored: true })).connections).toEqual({});
      await api.delete(pathOf('bob'));
      expect([...service.requests, ...other.requests]).toEqual([]);
      await api.post('/v1/connectors/mail/versions/2/restore');
      expect([await statusOf('ann'), await outcome('ann')]).toEqual(['connected', 'access']);
    },
  );

  test('go with it, links too, so that a new one of that name inherits nothing', async () => {
    const { api, fakeService, outcome, link, areConnected } = await accounts();
    const { connector } = await fakeService({});
    await api.put(pathOf('ann'), TOKENS);
    const url = await link('bob');

    await api.delete('/v1/connectors/mail');

    expect([(await outcome('ann')).error.code, await areConnected('bob')]).toEqual([
      'missing_connector',
      [true],
    ]);
    await api.put('/v1/connectors/mail', connector);
    expect([(await outcome('ann')).type, (await visit(url)).status]).toEqual(['unconnected', 404]);
  });
});
