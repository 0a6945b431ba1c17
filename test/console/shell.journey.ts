import { fakeEndpoint, until } from '#testing';
import { setUpConsole } from './harness';

const app = setUpConsole();

test('a link signs in, and the shell works by keyboard and in either theme', async () => {
  const name = 'Elm Street <b>Clinic</b>';
  const tenant = await app.toolbus.tenant({ name, plan: 'starter', limits: { tool_calls_per_month: 20 } });
  await tenant.put('/v1/tools/find_slots', { mode: 'mock', mock: { output: { slots: [] } } });
  await tenant.put('/v1/tools/refund', { mode: 'mock', mock: { output: {} }, approval: true });
  for (const tool of ['find_slots', 'refund', 'find_slots'])
    await tenant.post('/v1/calls', { tool, arguments: {} });

  const visit = await app.open(tenant);
  const { page } = visit;
  expect(page.url()).toBe(`${app.toolbus.url}/`);
  await visit.sees(name);
  await visit.sees('Awaiting approval');
  expect(await page.getByRole('group', { name: 'Custom tools' }).innerText()).toMatch(/2\s+of 3/);
  await visit.inspect('home');

  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').innerText()).toBe('Skip to content');
  await page.keyboard.press('Enter');
  expect(await page.locator(':focus').getAttribute('id')).toBe('content');

  for (const section of [
    'Tools',
    'Agents',
    'Workflows',
    'Connectors',
    'Tests',
    'Playground',
    'Activity',
    'Insights',
    'Users',
    'Usage',
    'Audit',
    'Settings',
  ]) {
    await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: section }).press('Enter');
    await until(`the title of ${section}`, async () => (await page.title()) === `${section} · Toolbus`);
    // The playground takes the focus once it has loaded, which would swallow the next Enter.
    await visit.hasLoaded();
  }

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.getByRole('radio', { name: 'Dark' }).click();
  await page.goto('/no/such/page');
  await visit.sees('Nothing is at this address');
  expect(await background()).not.toBe(light);
  await page.getByRole('radio', { name: 'Follow the system' }).click();
  expect(await background()).toBe(light);
  await visit.inspect('not-found');

  await page.getByRole('button', { name: 'Sign out' }).click();
  await visit.sees('Sign in to Toolbus');
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(tenant.apiKey);
});

test('a wrong key is refused, and a revoked one leads to signing in and back to the page', async () => {
  const tenant = await app.toolbus.tenant();
  const spare = await tenant.post('/v1/keys', {});
  const visit = await app.open(undefined, '/usage');
  const { page } = visit;
  visit.allowErrors(401);
  const signIn = async (key) => {
    await page.getByLabel('API key').fill(key);
    await page.keyboard.press('Enter');
  };

  await signIn('tb_wrong');
  await visit.sees('This key is wrong');
  await visit.inspect('sign-in');
  await signIn(` Bearer ${spare.api_key} `);
  await page.getByRole('heading', { name: 'Usage', level: 1 }).waitFor();

  // A request of the open page would meet the refusal first, and the next page would have no notice.
  await page.goto('about:blank');
  await tenant.send('DELETE', `/v1/keys/${spare.id}`);
  await page.goto('/settings');
  await visit.sees('Your key has been revoked');
  await signIn(tenant.apiKey);
  await page.getByRole('heading', { name: 'Settings', level: 1 }).waitFor();
});

test("the operator's key opens the tenants, and nothing of a tenant's", async () => {
  const { page } = await app.open(app.toolbus.env.TOOLBUS_ADMIN_KEY, '/tools');
  await page.waitForURL('/tenants');
  const links = page.getByRole('navigation', { name: 'Main' }).getByRole('link');
  expect(await links.allInnerTexts()).toEqual(['Tenants']);
});

test('the page runs no inline script, and the harness notices that and a request to elsewhere', async () => {
  const elsewhere = await fakeEndpoint({ body: {} });
  const visit = await app.open();
  visit.allowErrors(/net::ERR_FAILED/);
  await visit.page.evaluate(async (url) => {
    document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
    await new Promise((resolve) => Object.assign(new Image(), { onerror: resolve, src: url }));
  }, elsewhere.url);
  expect(await visit.page.evaluate('window.ran')).toBeUndefined();
  await elsewhere.stop();
  let faults = '';
  await until('the violation', () =>
    /Policy violation script-src/.test((faults += visit.takeFaults().join('\n'))),
  );
  expect(faults).toMatch(/Request to another origin/);
});
