import { fakeEndpoint } from '#testing';
import { setUpConsole } from './harness';
import { fill, press, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();

test('a reinstalled plugin starts from its settings, checks them, and keeps edits and its key', async () => {
  const search = await using(fakeEndpoint({ body: { web: { results: [] } } }));
  const tenant = await app.toolbus.tenant();
  await tenant.post('/v1/catalog/call_control/install', { settings: { number: '+15550199' } });
  await tenant.post('/v1/catalog/brave_search/install', { settings: { api_key: 'brave-key-1' } });
  const speech = { during: { text: 'Putting you through.' } };
  await tenant.put('/v1/tools/transfer_call', { ...(await tenant.get('/v1/tools/transfer_call')), speech });
  const visit = await app.open(tenant, '/tools?tab=catalog');
  const { page } = visit;
  visit.allowErrors(400);

  await press(page, 'Reinstall Call control');
  const number = page.getByLabel('Number', { exact: true });
  expect(await number.inputValue()).toBe('+15550199');
  await number.fill('abc');
  await press(page.getByRole('dialog'), 'Install');
  await number.and(page.locator('[aria-invalid]')).waitFor();
  await number.fill('+15550100');
  await submit(page, 'Install');
  expect(await tenant.get('/v1/tools/transfer_call')).toMatchObject({
    speech,
    target: { config: { number: '+15550100' } },
  });

  await press(page, 'Reinstall Brave Search');
  await fill(page, 'Base URL', search.url);
  await visit.inspectWithPhone('tool-install');
  await submit(page, 'Install');
  await tenant.post('/v1/calls', { tool: 'search_brave', arguments: { query: 'tea' } });
  expect(search.requests[0]!.headers['x-subscription-token']).toBe('brave-key-1');
});

test('the code writer is given one of the models, and asks before it replaces a tool', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/tools/write_code', { mode: 'dry_run' });
  const visit = await app.open(tenant, '/tools?tab=catalog');
  const { page } = visit;
  visit.allowErrors(409);
  await press(page, 'Install Code writer');
  await page.getByLabel('Model', { exact: true }).selectOption('main');
  await press(page.getByRole('dialog'), 'Install');
  await visit.sees('Choose Replace, or give its tools a prefix.');
  await submit(page, 'Replace');
  expect((await tenant.get('/v1/tools/write_code')).target.config).toEqual({ model: 'main' });
});
