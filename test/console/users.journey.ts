import { fakeEndpoint, type FakeEndpoint, gate, until } from '#testing';
import { setUpConsole } from './harness';
import { choose, columnShows, fill, follow, press, showTab, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole({ ownPublicUrl: true });
const ODD = ' <b>Zoë</b>/100% ?#&+ 李 ';
const apiOf = (user: string) => `/v1/users/${encodeURIComponent(user)}`;
const pageOf = (user: string) => `/users/view?id=${encodeURIComponent(user)}`;
let shop: FakeEndpoint;

beforeAll(async () => {
  shop = await fakeEndpoint({ body: { ok: true } });
});
afterAll(() => shop.stop());

/** Each of the users has a conversation, a call and a run. */
async function tenantWithWorkOf(...users: string[]) {
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  await tenant.put('/v1/models/main', {
    provider: 'scripted',
    model: 'main',
    options: { replies: [{ text: 'Hello.' }] },
  });
  await tenant.put('/v1/agents/desk', { model: 'main' });
  await tenant.put('/v1/tools/find_order', { target: { type: 'webhook', url: shop.url } });
  await tenant.put('/v1/workflows/nightly', { nodes: [{ id: 'find', tool: 'find_order' }] });
  for (const user of users) {
    await tenant.post('/v1/turns', { agent: 'desk', input: 'Hi', user });
    await tenant.post('/v1/calls', { tool: 'find_order', user });
    await tenant.post('/v1/workflow-runs', { workflow: 'nightly', user });
  }
  return tenant;
}

test('users are paged, searched and opened by any id, and their limits are edited', async () => {
  const tenant = await tenantWithWorkOf(ODD);
  const visit = await app.open(tenant, '/users');
  const { page } = visit;
  await press(page, 'Edit the defaults');
  await fill(page, 'Tool calls a month', '1,5');
  await press(page, 'Save limits');
  await visit.sees('Enter a whole number');
  await fill(page, 'Tool calls a month', '100');
  await fill(page, 'Spend a month', '2.50');
  await submit(page, 'Save limits');
  expect((await tenant.get('/v1/user-defaults')).limits).toEqual({
    tool_calls_per_month: 100,
    spend_micros_per_month: 2_500_000,
  });

  const members = Array.from({ length: 53 }, (_, index) => `member-${String(index).padStart(2, '0')}`);
  await Promise.all(members.map((id) => tenant.put(apiOf(id), { limits: { requests_per_minute: 60 } })));
  await page.reload();
  await press(page, 'Load more');
  await columnShows(page, 1, [ODD, ...members]);
  await fill(page, 'Find a user', 'member-5');
  await columnShows(page, 1, members.slice(50));
  await visit.inspectWithPhone('users');

  await fill(page, 'Find a user', ODD);
  await page.keyboard.press('Enter');
  await page.getByRole('tab', { name: 'Calls' }).waitFor();
  expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe(ODD);
  await press(page, 'Edit limits');
  expect(await page.getByLabel('Tool calls a month').getAttribute('placeholder')).toBe('100');
  await fill(page, 'Tool calls a month', '2');
  await visit.inspectWithPhone('user-limits');
  await submit(page, 'Save limits');
  expect((await tenant.get(apiOf(ODD))).limits).toEqual({ tool_calls_per_month: 2 });
  await page
    .getByRole('group', { name: 'Tool calls this month' })
    .filter({ hasText: /2\s*of 2$/ })
    .waitFor();
  await columnShows(page, 1, ['desk']);
  await visit.inspectWithPhone('user');
  await showTab(page, 'Calls');
  await columnShows(page, 1, ['find_order', 'find_order']);
  await showTab(page, 'Audit');
  await columnShows(page, 2, ['users.save']);
  await showTab(page, 'Runs');
  await follow(page, 'nightly');
  await page.getByRole('status', { name: 'Status of the run' }).getByText('Succeeded').waitFor();

  await page.goto(pageOf('w'.repeat(200)));
  await visit.sees('This user has no conversations');
  await visit.screenshot('user-long-id');
  await page.goto(pageOf('w'.repeat(201)));
  await visit.sees('An id has 1 to 200 printable characters.');
  await page.goto(pageOf('.'));
  await visit.sees('A browser cannot put this id in a path.');
  expect(await page.getByRole('button', { name: 'More actions' }).count()).toBe(0);
});

test('activity shows users, filters by one and links to them', async () => {
  const tenant = await tenantWithWorkOf('ann@example.com', ODD);
  const visit = await app.open(tenant, '/activity');
  const { page } = visit;
  await columnShows(page, 3, [ODD, ODD, 'ann@example.com', 'ann@example.com']);
  await visit.inspectWithPhone('activity-users');
  await fill(page, 'User', ODD);
  await columnShows(page, 3, [ODD, ODD]);
  await page.reload();
  await columnShows(page, 3, [ODD, ODD]);
  await press(page, 'Clear filters');
  await until(
    'an empty filter',
    async () => (await page.getByLabel('User', { exact: true }).inputValue()) === '',
  );

  for (const tab of ['Conversations', 'Runs']) {
    await follow(page, tab);
    await page.getByRole('table', { name: tab }).waitFor();
    await columnShows(page, 3, [ODD, 'ann@example.com']);
    await fill(page, 'User', 'ann@example.com');
    await columnShows(page, 3, ['ann@example.com']);
  }
  await visit.inspectWithPhone('activity-runs');
  await follow(page, 'ann@example.com');
  await follow(page, 'Chat as this user');
  expect(await page.getByLabel('As this user').inputValue()).toBe('ann@example.com');
});

test("a user's token is stored and revoked", async () => {
  const tenant = await tenantWithWorkOf();
  await tenant.put('/v1/connectors/crm', { type: 'key' });
  await tenant.put('/v1/connectors/github', {
    type: 'oauth2',
    preset: 'github',
    client_id: 'id',
    client_secret: 'client-secret',
  });
  const visit = await app.open(tenant, `${pageOf(ODD)}&tab=connections`);
  const { page } = visit;
  await columnShows(page, 2, ['Not connected', 'Not connected']);
  await choose(page, 'Actions for github', 'Store a token');
  await press(page, 'Store token');
  await visit.sees('Enter the token.');
  await fill(page, 'Expires in (seconds)', '7200');
  await visit.inspectWithPhone('user-token');
  await submit(page, 'Cancel');
  await choose(page, 'Actions for crm', 'Store a token');
  await fill(page, 'Key', 'her-own-key');
  await submit(page, 'Store token');
  await columnShows(page, 2, ['Connected', 'Not connected']);
  await visit.inspectWithPhone('user-connections');
  expect(await page.evaluate(() => JSON.stringify(localStorage) + document.body.innerHTML)).not.toContain(
    'her-own-key',
  );

  await tenant.put('/v1/tools/lookup', {
    target: { type: 'webhook', url: shop.url, api_key: '{connections.crm}' },
  });
  await tenant.post('/v1/calls', { tool: 'lookup', user: ODD });
  expect(shop.requests.at(-1)!.headers.authorization).toBe('Bearer her-own-key');

  await choose(page, 'Actions for crm', 'Revoke');
  await submit(page, 'Revoke connection');
  await columnShows(page, 2, ['Not connected', 'Not connected']);
  expect((await tenant.get(`${apiOf(ODD)}/connections`)).data).toEqual([]);
});

test('erasing a user leaves the others', async () => {
  const tenant = await tenantWithWorkOf(ODD, 'bob');
  const visit = await app.open(tenant, pageOf(ODD));
  const { page } = visit;
  await columnShows(page, 1, ['desk']);
  await choose(page, 'More actions', 'Erase');
  await visit.inspectWithPhone('user-erase');
  await submit(page, 'Erase user');
  await visit.sees('This user has been erased.');
  await visit.sees('This user has no conversations');
  expect((await tenant.get('/v1/calls')).data.map(({ user }) => user)).toEqual(['bob', 'bob']);
  await showTab(page, 'Audit');
  await columnShows(page, 2, ['users.delete']);
});

test('an erasure that waits for a call is not called done, not even while the user cannot be read', async () => {
  const reply = gate();
  const slow = await using(fakeEndpoint(() => reply.wait().then(() => ({ body: {} }))));
  const tenant = await tenantWithWorkOf('ann');
  await tenant.put('/v1/tools/slow', { target: { type: 'webhook', url: slow.url }, timeout_ms: 120_000 });
  await tenant.post('/v1/calls', { tool: 'slow', user: 'ann', wait: false });
  await reply.reached;
  const visit = await app.open(tenant, pageOf('ann'));
  const { page } = visit;
  visit.allowErrors(/ERR_CONNECTION_RESET/);
  await choose(page, 'More actions', 'Erase');
  await page.route('**/v1/users/ann', (route) =>
    route.request().method() === 'GET' ? route.abort('connectionreset') : route.continue(),
  );
  await submit(page, 'Erase user');
  await visit.sees('This user is still being erased');

  await page.unrouteAll();
  await page.reload();
  await visit.sees('This user is still being erased');
  await visit.inspectWithPhone('user-erasing');
  reply.open();
  await visit.sees('This user has been erased.');
  await showTab(page, 'Calls');
  await visit.sees('This user has no calls');
});
