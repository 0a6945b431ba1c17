import type { Locator, Page } from 'playwright-core';
import { fakeEndpoint, oidcProvider, until } from '#testing';
import { setUpConsole, type Visit } from './harness';
import { nodeOn } from './harness/canvas';
import { columnShows, fill, follow, press, showTab, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole({ ownPublicUrl: true });

/** A tool that needs the connection `mail`, also inside the workflow `digest` and a tool that runs it. */
async function setUp(path: string, { connector = {}, calls = ['read_mail'] } = {}) {
  const provider = await using(oidcProvider());
  const mail = await using(fakeEndpoint({ body: { unread: 3 } }));
  const tenant = await app.toolbus.tenant({ name: 'Elm Street Clinic' });
  const { redirect_uri } = await tenant.put('/v1/connectors/mail', { ...provider.connector(), ...connector });
  provider.connector(redirect_uri);
  const target = { type: 'webhook', url: mail.url, api_key: '{connections.mail}' };
  await tenant.put('/v1/tools/read_mail', { target });
  await tenant.put('/v1/tools/send_mail', { target, approval: true });
  await tenant.put('/v1/workflows/digest', { nodes: [{ id: 'read', tool: 'read_mail' }] });
  await tenant.put('/v1/tools/digest', { target: { type: 'workflow', name: 'digest' } });
  const replies = [
    { calls: calls.map((name) => ({ name, arguments: {} })) },
    { text: 'You have three new messages.' },
  ];
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'main', options: { replies } });
  await tenant.put('/v1/agents/desk', { model: 'main', tools: calls });
  const visit = await app.open(tenant, path);
  visit.allowOrigin(provider.issuer);
  const accountsUsed = () =>
    Promise.all(mail.requests.map(({ headers }) => provider.accountOf(headers.authorization!)));
  return { provider, mail, tenant, visit, page: visit.page, accountsUsed };
}

async function openLink(within: Page | Locator, name = 'Connect'): Promise<Page> {
  const link = within.getByRole('link', { name, exact: true }).first();
  const [tab] = await Promise.all([link.page().context().waitForEvent('page'), link.click()]);
  return tab;
}

async function answer(tab: Page, account: string, button: 'Allow' | 'Deny') {
  await fill(tab, 'Account', account);
  await press(tab, 'Sign in');
  await press(tab, button);
}

const headed = (tab: Page, name: string) => tab.getByRole('heading', { name, exact: true }).waitFor();

async function consent(within: Page | Locator, account: string) {
  const tab = await openLink(within);
  await answer(tab, account, 'Allow');
  await headed(tab, 'Connected');
  await tab.close();
}

async function askAs({ page }: Visit, user: string) {
  await fill(page, 'As this user', user);
  await fill(page, 'Message', 'Any mail?');
  await press(page, 'Send');
}

test('a chat waits through a denied consent, goes on after a granted one, and its callback cannot be replayed', async () => {
  const { provider, visit, page, accountsUsed } = await setUp('/playground?agent=desk');
  visit.allowErrors(400, 403);
  await askAs(visit, 'user-42');
  await visit.sees('Waiting for user-42 to connect mail');
  await page.reload();
  await visit.sees('Awaiting connection');
  await visit.inspectWithPhone('playground-connect');

  const denied = await openLink(page);
  await answer(denied, 'ann', 'Deny');
  await headed(denied, 'Not connected');
  await denied.close();
  expect(await accountsUsed()).toEqual([]);

  const granted = await openLink(page);
  const callback = granted.waitForRequest(/\/connect\/callback\//);
  await answer(granted, 'ann', 'Allow');
  await headed(granted, 'Connected');
  await visit.sees('You have three new messages.');
  await page.getByRole('group', { name: 'Call to read_mail' }).getByText('Succeeded').waitFor();
  expect(await accountsUsed()).toEqual(['ann']);

  const exchanges = () => provider.requests.filter(({ path }) => path === '/token').length;
  const before = exchanges();
  expect((await granted.goto((await callback).url()))!.status()).toBe(400);
  await headed(granted, 'This sign-in is not valid');
  expect(exchanges()).toBe(before);

  await follow(page, 'New conversation');
  expect(await page.getByLabel('As this user').inputValue()).toBe('user-42');
});

test('one consent frees a nested call and an approved one', async () => {
  const { visit, page, accountsUsed } = await setUp('/playground?agent=desk', {
    calls: ['digest', 'send_mail'],
  });
  const [nested, approved] = ['read_mail', 'send_mail'].map((tool) =>
    page.getByRole('group', { name: `Call to ${tool}` }),
  ) as [Locator, Locator];
  await askAs(visit, 'user-42');
  await press(approved, 'Approve');
  await approved.getByRole('link', { name: 'Connect', exact: true }).waitFor();
  await approved.getByText('Approved just now by').waitFor();
  await nested.getByRole('link', { name: 'Connect', exact: true }).waitFor();
  await visit.inspectWithPhone('playground-connect-nested');

  await consent(nested, 'ann');
  await visit.sees('You have three new messages.');
  for (const card of [nested, approved]) await card.getByText('Succeeded').waitFor();
  expect(await accountsUsed()).toEqual(['ann', 'ann']);
});

test("a run, a node's test and a tool's test each wait for their user", async () => {
  const { tenant, visit, page, accountsUsed } = await setUp('/workflows/digest');
  await press(page, 'Run');
  await fill(page, 'As this user', 'one');
  await submit(page, 'Start the run');
  const status = page.getByRole('status', { name: 'Status of the run' });
  await status.getByText('Awaiting connection').waitFor();
  await nodeOn(page, 'read').getByText('Awaiting connection').waitFor();
  await visit.inspect('workflow-connect');
  await consent(page, 'ann');
  await status.getByText('Succeeded').waitFor();

  await nodeOn(page, 'read').click();
  await showTab(page, 'Test');
  await fill(page, 'As this user', 'two');
  await press(page, 'Test this node');
  await consent(page, 'bob');
  await page.getByRole('group', { name: 'Outcome of read' }).getByText('Succeeded').waitFor();

  await page.goto('/tools/digest/test');
  await fill(page, 'As this user', 'three');
  await press(page, 'Run test');
  await visit.sees('Waiting for three to connect mail');
  await visit.inspectWithPhone('tool-test-connect');
  await follow(page, 'Open the call');
  const nested = page.getByRole('group', { name: 'Call to read_mail' });
  await nested.waitFor();
  await visit.inspectWithPhone('call-connect');

  const reader = await tenant.post('/v1/keys', { scopes: ['read'] });
  const onlooker = await app.open(reader.api_key, page.url());
  await onlooker.sees('Only a key with the run scope sees the link.');

  await consent(nested, 'cy');
  await page.locator('.page-heading').getByText('Succeeded').waitFor();
  expect(await accountsUsed()).toEqual(['ann', 'bob', 'cy']);
});

test("a user pastes their key into the connector's form", async () => {
  const { tenant, mail, visit, page } = await setUp('/tools/read_mail/test');
  await tenant.put('/v1/connectors/mail', { type: 'key' });
  await press(page, 'Run test');
  await visit.sees('Failed');
  await fill(page, 'As this user', 'user-42');
  await press(page, 'Run test');
  const tab = await openLink(page);
  await headed(tab, 'Connect mail');
  await fill(tab, 'Key', 'her-own-key');
  await press(tab, 'Connect');
  await headed(tab, 'Connected');
  await visit.sees('Succeeded');
  expect(mail.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer her-own-key']);
});

test('with a return URL, a connection counts only once it is confirmed', async () => {
  const site = await using(
    fakeEndpoint({ headers: { 'content-type': 'text/html' }, body: '<h1>Welcome back</h1>' }),
  );
  const { tenant, visit, page } = await setUp('/users/view?id=user-42&tab=connections', {
    connector: { return_url: `${site.url}/connected` },
  });
  visit.allowOrigin(site.url);
  await press(page, 'Make a link for mail');
  await visit.sees('counts once your server has confirmed');
  await visit.inspectWithPhone('user-link');
  const tab = await openLink(page, 'Open the link');
  await answer(tab, 'ann', 'Allow');
  await headed(tab, 'Welcome back');
  const confirmation = new URL(tab.url()).searchParams.get('confirmation');
  await tab.close();
  await submit(page, 'Done');
  await columnShows(page, 2, ['Not connected']);

  const call = await tenant.post('/v1/calls', { tool: 'read_mail', user: 'user-42' });
  expect(call.status).toBe('awaiting_connection');
  await tenant.post('/v1/users/user-42/connections/mail/confirm', { confirmation });
  await columnShows(page, 2, ['Connected']);
  await until('the call', async () => (await tenant.get(`/v1/calls/${call.id}`)).status === 'succeeded');
});
