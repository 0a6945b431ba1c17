import { fakeEndpoint } from '#testing';
import { setUpConsole } from './harness';
import { fill, press, showTab, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();

async function openTool(credentials: object, tab: string) {
  const shop = await using(fakeEndpoint({ body: {} }));
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/stock', { target: { type: 'webhook', url: shop.url, ...credentials } });
  const visit = await app.open(tenant, `/tools/stock/${tab}`);
  const { page } = visit;
  const reaches = (version: number) =>
    page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
  async function sentHeaders() {
    await tenant.post('/v1/calls', { tool: 'stock' });
    return shop.requests.at(-1)!.headers;
  }
  return { visit, page, reaches, sentHeaders };
}

test('a stored key is replaced whole or removed, and a rollback brings it back', async () => {
  const { visit, page, reaches, sentHeaders } = await openTool({ api_key: 'right-key-1' }, 'definition');
  async function rollBack(version: number) {
    await showTab(page, 'Versions');
    await page.getByRole('button', { name: /^Version 1/ }).click();
    await press(page, 'Roll back');
    await submit(page, 'Roll back');
    await reaches(version);
  }

  await press(page, '2 Calling');
  await page.getByLabel('API key').click();
  await page.keyboard.type('Bearer wrong-key-2');
  await visit.sees('Saving replaces it.');
  await press(page, 'Save');
  await reaches(2);
  expect((await sentHeaders()).authorization).toBe('Bearer wrong-key-2');
  // A refresh brings the new version before the reply does.
  await page.route(
    '**/restore',
    async (route) => {
      const response = await route.fetch();
      await reaches(3);
      await route.fulfill({ response });
    },
    { times: 1 },
  );
  await rollBack(3);
  await visit.wasTold('Rolled back');
  expect((await sentHeaders()).authorization).toBe('Bearer right-key-1');

  await showTab(page, 'Definition');
  await visit.inspectWithPhone('tool-stored-key');
  await press(page, 'Remove the stored value');
  await press(page, 'Save');
  await reaches(4);
  expect((await sentHeaders()).authorization).toBeUndefined();
  await rollBack(5);
  expect((await sentHeaders()).authorization).toBe('Bearer right-key-1');

  await page.getByRole('button', { name: /^Version 1/ }).click();
  await press(page, 'Roll back');
  await submit(page, 'Roll back');
  await visit.wasTold('Nothing was saved, as version 1 equals the current one');
  await visit.inspectWithPhone('tool-versions-narrow');
});

test('a renamed header asks for its stored value again, and one that keeps its name keeps it', async () => {
  const headers = { 'X-Key': 'first-key-1', 'X-Token': 'second-key-2' };
  const { visit, page, reaches, sentHeaders } = await openTool({ headers }, 'settings');
  await fill(page, 'Name of header 1', 'X-Shop');
  await visit.sees('The stored value does not move here');
  await press(page, 'Save');
  await visit.sees('needs its value again');
  await visit.inspectWithPhone('tool-stored-header');
  await fill(page, 'Value of header 1', 'harbour');
  await press(page, 'Save');
  await reaches(2);
  expect(await sentHeaders()).toMatchObject({ 'x-shop': 'harbour', 'x-token': 'second-key-2' });
});
