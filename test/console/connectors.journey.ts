import { REDACTED } from '#contracts';
import { fakeEndpoint, oidcProvider } from '#testing';
import { setUpConsole, type Visit } from './harness';
import { choose, columnShows, fill, follow, press, showTab, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole({ ownPublicUrl: true });

async function saveAs({ page }: Visit, version: number) {
  await press(page, 'Save');
  await page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
}

async function begin({ page }: Visit, name: string, service: string) {
  await follow(page, 'Connectors');
  await page.getByRole('button', { name: 'New connector' }).first().click();
  await fill(page, 'Name', name);
  await submit(page, 'Continue');
  await page.getByLabel('Service', { exact: true }).selectOption(service);
}

test('a connector is made from a preset, keeps its secret through a conflict, and is rolled back and deleted', async () => {
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  const visit = await app.open(tenant, '/connectors');
  const { page } = visit;
  visit.allowErrors(400, 412);
  await visit.sees('No connectors yet');
  await begin(visit, 'code', 'Google');
  await fill(page, 'Client secret', 'meant-for-another');
  await page.getByLabel('Service', { exact: true }).selectOption('GitHub');
  expect(await page.getByLabel('Client secret').inputValue()).toBe('');
  const expectedUri = await page.getByRole('group', { name: 'Redirect URI' }).innerText();
  await press(page, 'Save');
  await page.getByLabel('Client ID').and(page.locator('[aria-invalid]')).waitFor();
  await visit.inspectWithPhone('connector-new');

  await fill(page, 'Client ID', 'Iv1.8a61f9b3');
  await fill(page, 'Client secret', 'the-client-secret');
  await page.getByLabel('Scopes').pressSequentially('repo read:user');
  await saveAs(visit, 1);
  const first = await tenant.get('/v1/connectors/code');
  expect(first).toMatchObject({
    preset: 'github',
    client_secret: REDACTED,
    scopes: ['repo', 'read:user'],
    redirect_uri: expectedUri,
  });
  await page.getByPlaceholder('Stored. Type to replace it.').waitFor();
  expect(await page.evaluate(() => JSON.stringify(localStorage) + document.body.innerHTML)).not.toContain(
    'the-client-secret',
  );
  await visit.inspectWithPhone('connector');

  await fill(page, 'Return URL', 'https://app.example.com/connected');
  await tenant.put('/v1/connectors/code', { ...first, scopes: ['repo'] });
  await press(page, 'Save');
  await submit(page, 'Save both');
  await visit.sees('Version 3');
  expect(await tenant.get('/v1/connectors/code')).toMatchObject({
    client_secret: REDACTED,
    scopes: ['repo'],
    return_url: 'https://app.example.com/connected',
  });

  await fill(page, 'Client ID', 'another');
  await visit.sees('each user must connect again');
  await saveAs(visit, 4);
  await choose(page, 'More actions', 'Versions');
  await page
    .getByRole('row', { name: 'Load version 1' })
    .getByText(/^by key /)
    .waitFor();
  await visit.inspectWithPhone('connector-versions');
  await submit(page, 'Roll back to 1');
  expect(await page.getByLabel('Client ID').inputValue()).toBe('Iv1.8a61f9b3');

  await choose(page, 'More actions', 'Delete');
  await submit(page, 'Delete connector');
  await visit.sees('No connectors yet');
});

test('each other kind of connector is saved, and a tool takes one', async () => {
  const [provider, shop] = [await using(oidcProvider()), await using(fakeEndpoint({ body: {} }))];
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  await tenant.put('/v1/tools/report', { target: { type: 'webhook', url: shop.url } });
  const visit = await app.open(tenant);
  const { page } = visit;
  const fillClient = async () => {
    await fill(page, 'Client ID', provider.clientId);
    await fill(page, 'Client secret', provider.clientSecret);
  };

  await begin(visit, 'app', 'OAuth, by issuer');
  await fill(page, 'Issuer', provider.issuer);
  await fill(page, 'Return URL', 'https://app.example.com/connected');
  await page.getByRole('radio', { name: 'Your app' }).click();
  await fillClient();
  await saveAs(visit, 1);
  await begin(visit, 'mail', 'OAuth, by URLs');
  await fill(page, 'Authorization URL', `${provider.issuer}/auth`);
  await fill(page, 'Token URL', `${provider.issuer}/token`);
  await fillClient();
  await page.getByText('More settings').click();
  await fill(page, 'Revocation URL', `${provider.issuer}/token/revocation`);
  await saveAs(visit, 1);
  await visit.inspectWithPhone('connector-urls');
  await fill(page, 'Revocation URL', 'https://elsewhere.example/revoke');
  await visit.sees('each user must connect again');
  await begin(visit, 'notes', 'MCP server');
  await fill(page, 'URL of the server', `${shop.url}/mcp`);
  await saveAs(visit, 1);
  await begin(visit, 'crm', "Each user's own key");
  await saveAs(visit, 1);
  await follow(page, 'Connectors');
  await columnShows(page, 2, ['OAuth, by issuer', "Each user's own key", 'OAuth, by URLs', 'MCP server']);
  await visit.inspectWithPhone('connectors');

  await page.goto('/tools/report');
  await press(page, 'Next: calling');
  await page.getByLabel('Or use a secret or connection').selectOption('app (connection)');
  await page.getByRole('switch', { name: 'Takes effect once' }).click();
  await page.getByLabel('Holds across').selectOption('One user');
  await saveAs(visit, 2);
  await visit.inspectWithPhone('tool-connection');
  expect(await tenant.get('/v1/tools/report')).toMatchObject({
    target: { api_key: '{connections.app}' },
    once: { per: 'user' },
  });
  await showTab(page, 'Test');
  await fill(page, 'As this user', 'ann');
  await press(page, 'Run test');
  await visit.sees('Succeeded');
  expect(await provider.isValid(shop.requests.at(-1)!.headers.authorization!)).toBe(true);
});

test("an MCP server is imported and refreshed with one user's connection", async () => {
  const server = await using(
    fakeEndpoint(({ method, body }) => {
      if (method !== 'POST' || body.id === undefined) return { status: 202 };
      const result =
        body.method === 'initialize'
          ? {
              protocolVersion: body.params.protocolVersion,
              capabilities: { tools: {} },
              serverInfo: { name: 'notes', version: '1' },
            }
          : { tools: [{ name: 'add', inputSchema: { type: 'object' } }] };
      return { body: { jsonrpc: '2.0', id: body.id, result } };
    }),
  );
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/connectors/notes', { type: 'key' });
  for (const user of ['ann', 'bob'])
    await tenant.put(`/v1/users/${user}/connections/notes`, { access_token: `key-of-${user}` });
  const visit = await app.open(tenant, '/tools?tab=imports');
  const { page } = visit;
  await press(page, 'New import');
  await page.getByRole('radio', { name: 'MCP server' }).click();
  await fill(page, 'Name', 'notes');
  await fill(page, 'URL of the server', server.url);
  await page.getByLabel('API key').selectOption('notes (connection)');
  await fill(page, 'Read it as this user', 'ann');
  await press(page, 'Preview');
  await visit.sees('1 new');
  await visit.inspectWithPhone('import-connection');
  await press(page, 'Import 1 tool');
  await visit.wasTold('Imported 1 tool');
  expect(server.requests.at(-1)!.headers.authorization).toBe('Bearer key-of-ann');
  expect((await tenant.get('/v1/tools/notes_add')).target.api_key).toBe('{connections.notes}');

  visit.allowErrors(400);
  await press(page, 'Refresh notes');
  await fill(page, 'Read it as this user', 'bob');
  await visit.sees('1 unchanged');
  await submit(page, 'Apply');
  expect(server.requests.at(-1)!.headers.authorization).toBe('Bearer key-of-bob');
});
