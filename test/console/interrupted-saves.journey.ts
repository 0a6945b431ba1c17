import type { Page } from 'playwright-core';
import { fakeEndpoint } from '#testing';
import { setUpConsole } from './harness';
import { choose, fill, follow, press, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();
const MOCKED = { mode: 'mock', mock: { output: {} } };

/** Lets the first request that `matches` reach Toolbus, and drops its reply. Gives the key of each. */
async function loseFirstReply(page: Page, url: string, matches: (body: any) => boolean = Boolean) {
  const keys: string[] = [];
  await page.route(url, async (route) => {
    if (!matches(route.request().postDataJSON())) return route.fallback();
    if (keys.push(route.request().headers()['idempotency-key']!) > 1) return route.fallback();
    await route.fetch();
    await route.abort('connectionreset');
  });
  return keys;
}

test('a new mock with a method but no URL is saved, though the reply is lost and the page reloaded', async () => {
  const tenant = await app.toolbus.tenant();
  const visit = await app.open(tenant, '/tools/new');
  const { page } = visit;
  visit.allowErrors(/ERR_CONNECTION_RESET/, 412);
  await loseFirstReply(page, '**/v1/tools/stock');
  await fill(page, 'Name', 'stock');
  await press(page, '2 Calling');
  await page.getByLabel('Method').selectOption('GET');
  await page.getByRole('radio', { name: 'Mock' }).click();
  await page.getByRole('textbox', { name: 'Sample reply' }).fill('3');
  await press(page, 'Save');
  await visit.sees('Toolbus does not answer');

  await page.reload();
  await fill(page, 'Description', 'Counts');
  await press(page, 'Save');
  await page.waitForURL(/playground/);
  expect(await tenant.get('/v1/tools/stock')).toMatchObject({
    version: 2,
    mode: 'mock',
    description: 'Counts',
  });
});

test("an import is made once, and is accepted again after its server has moved, with a colleague's rule", async () => {
  const [first, second] = [await using(fakeEndpoint({ body: {} })), await using(fakeEndpoint({ body: {} }))];
  const document = {
    openapi: '3.0.3',
    info: { title: 'Shop', version: '1' },
    servers: [{ url: first.url }],
    paths: { '/orders': { get: { operationId: 'list', responses: { 200: { description: 'Done' } } } } },
  };
  const source = await using(fakeEndpoint(() => ({ body: document })));
  const tenant = await app.toolbus.tenant();
  const visit = await app.open(tenant, '/tools?tab=imports');
  const { page } = visit;
  visit.allowErrors(/ERR_CONNECTION_RESET/);
  const keys = await loseFirstReply(page, '**/v1/imports/openapi', (body) => !body.dry_run);
  await press(page, 'New import');
  await fill(page, 'Name', 'shop');
  await fill(page, 'URL of the document', source.url);
  await press(page, 'Preview');
  const listed = page.waitForResponse(
    async (response) => /\/v1\/imports\?/.test(response.url()) && (await response.json()).data.length > 0,
  );
  await press(page, 'Import 1 tool');
  await visit.sees('Toolbus does not answer');
  await listed;
  await page.getByRole('button', { name: 'Import 1 tool' }).dblclick();
  await visit.wasTold('Imported 1 tool');
  expect(keys).toEqual([expect.any(String), keys[0]]);

  document.servers = [{ url: second.url }];
  await press(page, 'Refresh shop');
  await visit.sees('The source now sends calls to');
  await press(page, 'Import it again');
  await fill(page, 'Include only', 'GET *');
  const rules = [{ match: 'GET *', approval: true }];
  await tenant.post('/v1/imports/openapi', { name: 'shop', url: source.url, base_url: first.url, rules });
  await press(page, 'Preview');
  await submit(page, 'Preview both');
  await page.getByRole('button', { name: 'Import 1 tool' }).waitFor();
  await fill(page, 'Base URL', '');
  await press(page, 'Preview');
  await press(page, 'Import 1 tool');
  await page.getByRole('button', { name: 'Refresh shop' }).waitFor();
  expect(await tenant.get('/v1/tools/shop_list')).toMatchObject({
    approval: true,
    target: { url: `${second.url}/orders` },
  });
});

test("a save keeps a colleague's need for approval, and does not bring back a deleted tool", async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/refund', MOCKED);
  const visit = await app.open(tenant, '/tools/refund');
  const { page } = visit;
  visit.allowErrors(404, 412);
  await fill(page, 'Description', 'Pays back');
  await tenant.put('/v1/tools/refund', { ...MOCKED, approval: true });
  await page.locator('.page-heading').getByText('Version 2').waitFor();
  await press(page, 'Save');
  await submit(page, 'Save both');
  await visit.wasTold('Tool saved');
  expect(await tenant.get('/v1/tools/refund')).toMatchObject({ description: 'Pays back', approval: true });

  await tenant.send('DELETE', '/v1/tools/refund');
  await visit.sees('This tool has been deleted');
  await fill(page, 'Description', 'Pays back at once');
  await press(page, 'Save');
  await visit.sees('Somebody else has deleted refund');
  expect((await tenant.send('GET', '/v1/tools/refund')).status).toBe(404);
});

test("an unsaved agent is found again, is merged with a colleague's save, and stays deleted", async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  const visit = await app.open(tenant, '/agents/desk?new');
  const { page } = visit;
  visit.allowErrors(404, 412);
  const prompt = page.getByRole('textbox', { name: 'Prompt' });
  const reaches = (version: number) =>
    page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
  await prompt.fill('Be brief.');
  await follow(page, 'Agents');
  await follow(page, 'desk');
  await press(page, 'Save live');
  await visit.wasTold('Agent saved');

  await prompt.fill('Be kind.');
  await tenant.put('/v1/agents/desk', { model: 'main', prompt: 'Be brief.', greeting: 'Hello' });
  await reaches(2);
  await press(page, 'Save live');
  await submit(page, 'Save both');
  await reaches(3);
  await page.getByText('Unsaved edits').waitFor({ state: 'detached' });
  expect(await tenant.get('/v1/agents/desk')).toMatchObject({ prompt: 'Be kind.', greeting: 'Hello' });

  await tenant.send('DELETE', '/v1/agents/desk');
  await visit.sees('This agent has been deleted');
  await prompt.fill('Be quick.');
  await press(page, 'Save live');
  await visit.sees('Somebody else has deleted desk');
  expect((await tenant.send('GET', '/v1/agents/desk')).status).toBe(404);
});

test.each(['tool', 'workflow'])(
  'a %s that a colleague saves while its deletion is asked about stays',
  async (kind) => {
    const tenant = await app.toolbus.tenant();
    const address = `/v1/${kind}s/refund`;
    const body = kind === 'tool' ? MOCKED : { nodes: [{ id: 'pause', wait: { ms: 1 } }] };
    await tenant.put(address, body);
    const visit = await app.open(tenant, `/${kind}s/refund`);
    const { page } = visit;
    const dialog = page.getByRole('dialog');
    visit.allowErrors(412);
    await choose(page, 'More actions', 'Delete');
    await dialog.waitFor();
    await tenant.put(address, { ...body, description: 'Still needed' });
    await page.locator('.page-heading').getByText('Version 2').waitFor();
    await press(dialog, `Delete ${kind}`);
    await dialog.getByRole('alert').waitFor();
    expect((await tenant.get(address)).version).toBe(2);

    await submit(page, 'Cancel');
    await choose(page, 'More actions', 'Delete');
    await press(dialog, `Delete ${kind}`);
    await visit.wasTold('deleted');
  },
);
