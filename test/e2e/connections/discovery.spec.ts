import { type EndpointReply, fakeEndpoint, oidcProvider } from '#testing';
import { formOf, headingOf, pathOf, useAccounts, visit } from './accounts';

const accounts = useAccounts();
const NOT_FOUND = { status: 404 };

describe('an issuer', () => {
  async function issuerWith(metadataPath: string, fields: object = {}) {
    const stage = await accounts();
    const server = await stage.using(
      fakeEndpoint(({ path }): EndpointReply => {
        const endpoints = {
          authorization_endpoint: `${server.url}/authorize`,
          token_endpoint: `${server.url}/token`,
        };
        if (path === metadataPath)
          return { body: { issuer: `${server.url}/realm`, ...endpoints, ...fields } };
        return path === '/token' ? { body: { access_token: 'token' } } : NOT_FOUND;
      }),
    );
    await stage.api.put('/v1/connectors/mail', {
      type: 'oauth2',
      issuer: `${server.url}/realm/`,
      client_id: 'id',
      client_secret: 'secret',
    });
    return { ...stage, server };
  }
  const OPENID = '/realm/.well-known/openid-configuration';

  test.each([
    OPENID,
    '/.well-known/oauth-authorization-server/realm',
    '/.well-known/openid-configuration/realm',
  ])('is discovered at %s', async (path) => {
    const { link, comeBack, outcome } = await issuerWith(path);
    await comeBack(await link('ann'));
    expect(await outcome('ann')).toBe('token');
  });

  test('that takes only Basic authentication gets it', async () => {
    const { link, comeBack, server } = await issuerWith(OPENID, {
      token_endpoint_auth_methods_supported: ['client_secret_basic'],
    });
    await comeBack(await link('ann'));
    expect(server.requests.at(-1)!.headers.authorization).toBe(`Basic ${btoa('id:secret')}`);
  });

  test.each<[string, object, string]>([
    ['/nowhere', {}, 'has no OpenID Connect or OAuth metadata'],
    [OPENID, { issuer: 'https://other.example' }, 'that of another issuer'],
    [OPENID, { authorization_endpoint: 'javascript:alert(1)' }, 'Making the consent URL failed'],
    [OPENID, { authorization_endpoint: 7 }, 'authorization_endpoint'],
  ])('with metadata at %s of %j sends the user nowhere, and says why', async (path, fields, reason) => {
    const { link } = await issuerWith(path, fields);
    const page = await visit(await link('ann'));
    expect([page.status, page.text]).toEqual([502, expect.stringContaining(reason)]);
  });
});

describe('an MCP server', () => {
  async function mcpServer({ metadataPath = '/metadata', fields = {}, connector = {} } = {}) {
    const stage = await accounts();
    const service = await stage.using(oidcProvider());
    const server = await stage.using(
      fakeEndpoint(({ path }): EndpointReply => {
        const metadata = {
          resource: `${server.url}/mcp`,
          authorization_servers: [service.issuer],
          scopes_supported: ['read'],
        };
        if (path === metadataPath) return { body: { ...metadata, ...fields } };
        const pointer = metadataPath === '/metadata' ? ` resource_metadata="${server.url}/metadata"` : '';
        return path === '/mcp'
          ? { status: 401, headers: { 'www-authenticate': `Bearer${pointer}` } }
          : NOT_FOUND;
      }),
    );
    const resource = `${server.url}/mcp`;
    await stage.api.put('/v1/connectors/mail', { type: 'oauth2', resource, ...connector });
    const registrations = () => service.requests.filter(({ path }) => path === '/reg');
    return { ...stage, service, resource, registrations };
  }

  test.each([
    '/metadata',
    '/.well-known/oauth-protected-resource/mcp',
    '/.well-known/oauth-protected-resource',
  ])(
    'with metadata at %s gets one client for all users and replicas, and tokens that are for it',
    async (metadataPath) => {
      const { service, link, outcome, age, resource, registrations, redirectUri } = await mcpServer({
        metadataPath,
      });
      const users = Array.from({ length: 8 }, (_, index) => `user-${index}`);

      const pages = await Promise.all(users.map(async (user) => service.consent(await link(user), user)));

      expect(pages.map(headingOf)).toEqual(Array(8).fill('Connected'));
      expect(registrations().map(({ body }) => body.redirect_uris)).toEqual([[redirectUri]]);
      const first = await outcome('user-3');
      await age();
      const second = await outcome('user-3');
      expect([first, second].map((token) => service.describe(token))).toMatchObject(
        Array(2).fill({ account: 'user-3', audience: resource }),
      );
      expect(service.refreshes).toBe(1);
    },
  );

  test("takes the connector's own client instead", async () => {
    const { api, service, link, resource, registrations, redirectUri } = await mcpServer();
    const { client_id, client_secret } = service.connector(redirectUri);
    await api.put('/v1/connectors/mail', { type: 'oauth2', resource, client_id, client_secret });

    expect([headingOf(await service.consent(await link('ann'), 'ann')), registrations()]).toEqual([
      'Connected',
      [],
    ]);
  });

  test('gives the tenant a token by client credentials', async () => {
    const { service, outcome, resource } = await mcpServer({ connector: { grant: 'client_credentials' } });
    expect(service.describe(await outcome())?.audience).toBe(resource);
  });

  test('gets a new client once the old one is refused, and each connection keeps its own', async () => {
    const { api, service, link, outcome, age, registrations } = await mcpServer();
    await service.consent(await link('ann'), 'ann');
    service.onTokenRequest = () => ({ status: 401, body: { error: 'invalid_client' } });
    expect((await service.consent(await link('bob'), 'bob')).status).toBe(502);
    service.onTokenRequest = undefined;

    await service.consent(await link('bob'), 'bob');

    await age();
    expect([await outcome('ann'), await outcome('bob')].map((token) => service.accountOf(token))).toEqual([
      'ann',
      'bob',
    ]);
    await api.delete(pathOf('ann'));
    const clients = service.requests
      .filter(({ path }) => path.startsWith('/token'))
      .map((each) => formOf(each).client_id);
    expect([registrations().length, new Set(clients).size, clients.at(-1)]).toEqual([2, 2, clients[0]]);
  });

  test.each<[object, string]>([
    [{ resource: 'https://other.example/mcp' }, 'that of another resource'],
    [{ authorization_servers: [] }, 'names no authorization server'],
  ])('whose metadata has %j is refused', async (fields, reason) => {
    const { link, registrations } = await mcpServer({ fields });
    expect([(await visit(await link('ann'))).text, registrations()]).toEqual([
      expect.stringContaining(reason),
      [],
    ]);
  });

  test('that is its own issuer is asked again after a failed registration', async () => {
    const { api, using, link } = await accounts();
    const replies: EndpointReply[] = [
      { status: 400, body: { error: 'invalid_redirect_uri' } },
      { body: { client_id: 'made' } },
    ];
    const server = await using(
      fakeEndpoint(({ path }): EndpointReply => {
        const { url } = server;
        if (path === '/register') return replies.shift()!;
        const body = {
          issuer: url,
          authorization_endpoint: `${url}/a`,
          token_endpoint: `${url}/t`,
          registration_endpoint: `${url}/register`,
        };
        return path === '/.well-known/oauth-authorization-server' ? { body } : NOT_FOUND;
      }),
    );
    await api.put('/v1/connectors/mail', { type: 'oauth2', resource: `${server.url}/mcp` });
    const url = await link('ann');

    expect((await visit(url)).text).toContain('answered 400 with invalid_redirect_uri');
    expect((await visit(url)).location).toContain('client_id=made');
  });
});
