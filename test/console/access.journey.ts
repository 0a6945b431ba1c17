import { readFileSync } from 'node:fs';
import { until } from '#testing';
import { setUpConsole } from './harness';
import { choose, columnShows, fill, follow, press, showTab, submit } from './harness/controls';

const app = setUpConsole();
const MOCK = { mode: 'mock', mock: { output: { ok: true } } };
const NAME = 'Zoë <b>李</b> 100%';

test('a person gives their name, which then shows on versions, decisions and in the audit log', async () => {
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  await tenant.put('/v1/tools/refund', { ...MOCK, approval: true });
  const desk = await tenant.post('/v1/keys', { name: 'Front desk' });
  const call = await tenant.post('/v1/calls', { tool: 'refund', user: 'ann' });
  const visit = await app.open(desk.api_key, `/activity/calls/${call.id}`);
  const { page } = visit;
  await press(page, 'Give your name');
  await fill(page, 'Your name', NAME);
  await visit.inspectWithPhone('your-name');
  await submit(page, 'Use this name');
  await press(page, 'Reject');
  await fill(page, 'Reason', 'Paid back already');
  await submit(page, 'Reject');
  await visit.sees(`Rejected just now by ${NAME} (key “Front desk”): Paid back already`);
  await visit.inspectWithPhone('call-decided');

  await follow(page, 'refund');
  await fill(page, 'Description', 'Pays back');
  await press(page, 'Save');
  await visit.wasTold('Tool saved');
  await showTab(page, 'Versions');
  await visit.sees(`Saved by ${NAME} (key “Front desk”)`);

  await until(
    'the decision in the log',
    async () => (await tenant.get('/v1/audit?action=calls.reject')).data[0],
  );
  await follow(page, 'Audit');
  await visit.sees('keys.create');
  await visit.inspectWithPhone('audit');
  await fill(page, 'Person', NAME);
  await columnShows(page, 2, ['tools.save', 'calls.reject']);
  await fill(page, 'User', 'ann');
  await columnShows(page, 2, ['calls.reject']);
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
  const [, ...lines] = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n');
  expect(lines).toEqual([expect.stringContaining(NAME)]);

  await press(page, 'Clear filters');
  await page.getByLabel('Key', { exact: true }).selectOption('Front desk');
  await fill(page, 'Action', 'tools.save');
  await fill(page, 'Target', 'refund');
  await columnShows(page, 5, ['kind: tool · version: 2']);
  await fill(page, 'Last day', '2001-01-01');
  await visit.sees('No entry matches');

  await press(page, 'Sign out');
  await visit.sees('Sign in to Toolbus');
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain('Zoë');
});

test('the audit log is paged', async () => {
  const tenant = await app.toolbus.tenant();
  const names = Array.from({ length: 51 }, (_, index) => `S${index}`);
  await Promise.all(names.map((name) => tenant.put(`/v1/secrets/${name}`, { value: 'never-shown' })));
  const { page } = await app.open(tenant, '/audit?action=secrets.save');
  await press(page, 'Load more');
  await until('every entry', async () => (await page.locator('tbody tr').count()) === names.length);
  expect((await page.locator('tbody td:nth-child(3)').allTextContents()).sort()).toEqual(names.sort());
});

test('a limited key is created, and the console asks nothing with it that it may not', async () => {
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  await tenant.put('/v1/models/main', {
    provider: 'scripted',
    model: 'main',
    options: { replies: [{ text: 'Hello there.' }] },
  });
  for (const tool of ['shop_find', 'refund']) await tenant.put(`/v1/tools/${tool}`, MOCK);
  for (const agent of ['admin', 'desk'])
    await tenant.put(`/v1/agents/${agent}`, { model: 'main', tools: ['refund'] });
  await tenant.post('/v1/calls', { tool: 'shop_find', user: 'bob' });

  const owner = await app.open(tenant, '/settings/keys');

  const dialog = owner.page.getByRole('dialog');
  await press(owner.page, 'Create key');
  await fill(dialog, 'Name', 'Kiosk');
  await fill(dialog, 'Only these tools', 'shop_*, no/such');
  await fill(dialog, 'Only these agents', 'desk');
  await fill(dialog, 'Only this user', 'ann');
  await dialog.getByRole('switch', { name: 'define' }).click();
  await press(dialog, 'Create key');
  await owner.sees('A limited key cannot have define');
  await dialog.getByRole('switch', { name: 'define' }).click();
  await press(dialog, 'Create key');
  await owner.sees('“no/such” is not a name.');
  await owner.inspectWithPhone('key-limits');
  await fill(dialog, 'Only these tools', 'shop_*, lookup');
  await press(dialog, 'Create key');
  const key = await dialog.getByRole('group', { name: 'API key' }).innerText();
  await submit(owner.page, 'Done');
  expect(await owner.page.getByRole('row', { name: 'Kiosk' }).innerText()).toMatch(
    /shop_\*, lookup\s+Agents\s+desk\s+User\s+ann/,
  );
  await owner.inspectWithPhone('keys-limited');

  // Any refused request fails the journey.
  const visit = await app.open(key);
  const { page } = visit;
  const navigation = page.getByRole('navigation', { name: 'Main' });
  await visit.sees('Your key is limited');
  await visit.sees('No calls yet');
  expect(await navigation.getByRole('link').allInnerTexts()).toEqual([
    'Home',
    'Tools',
    'Agents',
    'Playground',
    'Activity',
    'Users',
  ]);
  await visit.inspectWithPhone('limited-home');
  await follow(navigation, 'Tools');
  await columnShows(page, 1, ['shop_find']);
  await follow(page, 'shop_find');
  await showTab(page, 'Test');
  expect(await page.getByLabel('As this user').inputValue()).toBe('ann');
  await press(page, 'Run test');
  await visit.sees('Succeeded');
  await follow(navigation, 'Agents');
  await follow(page, 'desk');
  await visit.sees('you can look but not edit');
  await visit.sees('refund');
  expect(await page.getByText(/Missing|no model yet/).count()).toBe(0);
  await follow(navigation, 'Playground');
  await fill(page, 'Message', 'Hi');
  await press(page, 'Send');
  await visit.sees('Hello there.');
  await follow(navigation, 'Activity');
  await columnShows(page, 3, ['ann']);
  await follow(navigation, 'Users');
  await columnShows(page, 1, ['desk']);
  await showTab(page, 'Connections');
  await visit.sees('This user has no connections');
  await visit.inspectWithPhone('limited-user');
});

test('a key that has only a fixed user runs workflows as that user', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/find', MOCK);
  await tenant.put('/v1/workflows/nightly', { nodes: [{ id: 'find', tool: 'find' }] });
  const { api_key } = await tenant.post('/v1/keys', { scopes: ['run', 'read'], user: 'ann' });
  const { page } = await app.open(api_key, '/workflows/nightly');
  await press(page, 'Run');
  await submit(page, 'Start the run');
  await page.getByRole('status', { name: 'Status of the run' }).getByText('Succeeded').waitFor();
  expect((await tenant.get('/v1/workflow-runs')).data).toMatchObject([{ user: 'ann' }]);
});

test('the operator issues a tenant a key, and deletes the tenant', async () => {
  const tenant = await app.toolbus.tenant({ name: 'Oak <b>Lane</b>' });
  const visit = await app.open(app.toolbus.env.TOOLBUS_ADMIN_KEY, `/tenants/${tenant.id}`);
  const { page } = visit;
  await press(page, 'Give your name');
  await fill(page, 'Your name', NAME);
  await submit(page, 'Use this name');
  await choose(page, 'More actions', 'Issue a new key');
  await fill(page, 'Name', 'Replaces a lost one');
  await press(page, 'Issue key');
  const key = await page.getByRole('group', { name: 'API key' }).innerText();
  await visit.inspectWithPhone('tenant-key');
  await submit(page, 'Done');
  expect(await page.content()).not.toContain(key);
  const issued = app.toolbus.client(key);
  expect((await issued.get('/v1/audit')).data[0]).toMatchObject({
    action: 'tenants.create_key',
    actor: NAME,
  });

  await choose(page, 'More actions', 'Delete');
  await fill(page, "Type the tenant's name to confirm", 'Oak');
  await press(page, 'Delete tenant');
  await visit.sees("This is not the tenant's name.");
  await visit.inspectWithPhone('tenant-delete');
  expect((await issued.send('GET', '/v1/account')).status).toBe(200);
  await fill(page, "Type the tenant's name to confirm", 'Oak <b>Lane</b>');
  await submit(page, 'Delete tenant');
  await visit.wasTold('Oak <b>Lane</b> is deleted');
  await fill(page, 'Find a tenant', 'Oak');
  await visit.sees('No tenant matches');
  expect((await issued.send('GET', '/v1/account')).status).toBe(401);

  // Only the list of deleted tenants still has it.
  visit.allowErrors(404);
  await page.getByRole('radio', { name: 'Deleted' }).click();
  await page.getByRole('row', { name: 'Oak' }).getByText('Deleted').waitFor();
  await visit.inspectWithPhone('tenants-deleted');
  await follow(page, 'Oak <b>Lane</b>');
  await page.getByRole('radio', { name: 'Statement' }).click();
  await visit.sees('Plan fees');
  expect(await page.getByRole('button', { name: 'More actions' }).count()).toBe(0);
});

test('a tenant whose erasure goes on is not called deleted', async () => {
  const tenant = await app.toolbus.tenant({ name: 'Birch Road' });
  const { TOOLBUS_ADMIN_KEY } = app.toolbus.env;
  const visit = await app.open(TOOLBUS_ADMIN_KEY, `/tenants/${tenant.id}`);
  const { page } = visit;
  await choose(page, 'More actions', 'Delete');
  await fill(page, "Type the tenant's name to confirm", 'Birch Road');
  // A real 202 takes as long as the server waits, so the replies are given here.
  const saved = await app.toolbus.client(TOOLBUS_ADMIN_KEY).get(`/v1/tenants/${tenant.id}`);
  const data = [{ ...saved, deleted_at: saved.created_at, erasing: true }];
  await page.route(`**/v1/tenants/${tenant.id}`, (route) =>
    route.request().method() === 'DELETE' ? route.fulfill({ status: 202 }) : route.fallback(),
  );
  await page.route(/\/v1\/tenants\?/, (route) => route.fulfill({ json: { data, next_cursor: null } }));
  await submit(page, 'Delete tenant');
  await visit.wasTold('its data is still being erased');
  const row = page.getByRole('row', { name: 'Birch Road' });
  await row.getByText('Erasing').waitFor();

  await app.toolbus.client(TOOLBUS_ADMIN_KEY).delete(`/v1/tenants/${tenant.id}`);
  await page.unrouteAll();
  await row.waitFor({ state: 'detached' });
});
