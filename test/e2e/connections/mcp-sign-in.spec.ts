import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { fakeEndpoint, oidcProvider, until } from '#testing';
import { useToolbus } from '../agents/stage';

const stage = useToolbus({ ownPublicUrl: true });

test("a tool on an MCP server needs only that server's URL to act for each user", async () => {
  const { api, using } = await stage();
  const provider = await using(oidcProvider());
  const endpoint = await using(
    fakeEndpoint(async ({ path, body, headers: { authorization } }, response) => {
      const resource: string = `${endpoint.url}/mcp`;
      if (path === '/metadata') return { body: { resource, authorization_servers: [provider.issuer] } };
      if (!provider.isValid(authorization) || provider.describe(authorization)?.audience !== resource) {
        const challenge = `Bearer resource_metadata="${endpoint.url}/metadata", scope="read"`;
        return { status: 401, headers: { 'www-authenticate': challenge } };
      }
      const server = new McpServer({ name: 'notes', version: '1' });
      server.registerTool('whoami', {}, () => ({
        content: [{ type: 'text', text: provider.accountOf(authorization)! }],
      }));
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await server.connect(transport);
      return transport.handleRequest(response.req, response, body);
    }),
  );
  const url = `${endpoint.url}/mcp`;
  await api.put('/v1/connectors/notes', { type: 'oauth2', resource: url });
  await api.put('/v1/tools/whoami', {
    target: { type: 'mcp', url, tool: 'whoami', api_key: '{connections.notes}' },
  });
  const call = (user: string) => api.post('/v1/calls', { tool: 'whoami', user });

  for (const user of ['ann', 'bob']) {
    const waiting = await call(user);
    expect(waiting.status).toBe('awaiting_connection');
    await provider.consent(waiting.connect_url, `${user}@notes`);
    const done = await until('the call to end', async () => {
      const found = await api.get(`/v1/calls/${waiting.id}`);
      return found.finished_at && found;
    });
    expect(done).toMatchObject({ status: 'succeeded', output: `${user}@notes` });
  }

  provider.revokeAccessToken(endpoint.requests.at(-1)!.headers.authorization!);
  expect([(await call('bob')).output, (await call('ann')).output]).toEqual(['bob@notes', 'ann@notes']);
  expect(provider.refreshes).toBe(1);
});
