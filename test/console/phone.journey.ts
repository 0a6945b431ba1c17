import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { fakeEndpoint } from '#testing';
import { setUpConsole, type Visit } from './harness';
import { follow, press, submit } from './harness/controls';
import { ASK, GREETING_CASE, REFUND_CASE, refundDesk } from './harness/refund-desk';
import { using } from './harness/using';

const app = setUpConsole();
const PHONE = { width: 390, height: 844 };
const NARROWEST_FIELD = 40;
const USER = 'a-customer-with-a-long-address@mail.example.com';
const LONG_NAME = 'refund_a_delivered_order_after_the_customer_has_complained';

/** What a person cannot reach or type in. A canvas is panned, so its nodes may lie outside. */
function layoutFaults(page: Page): Promise<string[]> {
  return page.evaluate((narrowest) => {
    const faults: string[] = [];
    for (const box of document.querySelectorAll('html, main, .dialog-body, .table-frame'))
      if (box.scrollWidth > box.clientWidth + 1)
        faults.push(`${box.localName}.${box.className} scrolls sideways`);
    for (const control of document.querySelectorAll('a, button, input, select, textarea, [role=textbox]')) {
      const isShown = control.checkVisibility({ opacityProperty: true, visibilityProperty: true });
      if (!isShown || control.closest('.react-flow__viewport, .visually-hidden, .truncate')) continue;
      const { left, right, width } = control.getBoundingClientRect();
      const name =
        control.getAttribute('aria-label') ?? (control.textContent || control.outerHTML).slice(0, 80);
      if (left < -1 || right > innerWidth + 1) faults.push(`${name} is off the screen`);
      if (control.matches('.input, [role=textbox]') && width < narrowest)
        faults.push(`${name} is too narrow`);
    }
    for (const block of document.querySelectorAll('.code-block'))
      if (block.checkVisibility() && block.clientWidth < 150) faults.push('a code block is too narrow');
    return faults;
  }, NARROWEST_FIELD);
}

async function contrastFaults(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    "axe.run({ runOnly: ['color-contrast'], resultTypes: ['violations'], preload: false })",
  );
  return violations.flatMap(({ nodes }) => nodes.map(({ html }) => `${html.slice(0, 80)} lacks contrast`));
}

async function openOnPhone(...args: Parameters<typeof app.open>): Promise<Visit> {
  const visit = await app.open(...args);
  await visit.page.setViewportSize(PHONE);
  await visit.page.emulateMedia({ colorScheme: 'dark' });
  return visit;
}

/** Gives the faults of what is on the screen. */
async function faultsOf(visit: Visit, name: string): Promise<string[]> {
  await visit.hasLoaded();
  await visit.screenshot(`phone/${name.replace(/[\da-f-]{36}/g, 'id').replace(/\W+/g, '-')}`);
  const faults = [...(await layoutFaults(visit.page)), ...(await contrastFaults(visit.page))];
  return faults.map((fault) => `${name}: ${fault}`);
}

/** Opens each address, and each tab that it has. */
async function walk(visit: Visit, addresses: string[]): Promise<string[]> {
  const { page } = visit;
  const faults: string[] = [];
  for (const address of addresses) {
    await page.goto(address);
    await page.getByRole('heading', { level: 1, includeHidden: true }).waitFor();
    faults.push(...(await faultsOf(visit, address)));
    const tabs = page.getByRole('tablist').first().getByRole('tab');
    for (let index = 1; index < (await tabs.count()); index++) {
      await tabs.nth(index).click();
      await tabs.nth(index).and(page.locator('[aria-selected=true]')).waitFor();
      faults.push(...(await faultsOf(visit, `${address} tab ${index + 1}`)));
    }
  }
  return faults;
}

/** A tenant with something on every page. */
async function busyTenant() {
  const { tenant, webhook } = await refundDesk(app.toolbus);
  const target = { type: 'webhook', url: `${webhook.url}/orders/refunds`, headers: { 'x-shop': 'main' } };
  const parameters = { type: 'object', properties: { order: { type: 'string' }, note: { type: 'string' } } };
  await tenant.put(`/v1/tools/${LONG_NAME}`, { target, parameters, approval: true });
  await tenant.put('/v1/workflows/settle', { nodes: [{ id: 'refund', tool: 'refund' }] });
  await tenant.put('/v1/connectors/mail', {
    type: 'oauth2',
    preset: 'google',
    client_id: 'id',
    client_secret: 'a-secret',
  });
  await tenant.put('/v1/secrets/A_TOKEN_FOR_THE_CUSTOMER_RELATIONS_SYSTEM', { value: 'a-secret' });
  await tenant.put('/v1/suites/refunds', { agent: 'desk', cases: [REFUND_CASE, GREETING_CASE] });
  await tenant.post('/v1/subscriptions', {
    url: `${webhook.url}/events`,
    events: ['call.awaiting_approval'],
  });
  await tenant.put('/v1/schedules/nightly', { cron: '0 3 * * *', workflow: 'settle', paused: true });
  const turn = await tenant.post('/v1/turns', { agent: 'desk', input: ASK, user: USER });
  const run = await tenant.post('/v1/workflow-runs', { workflow: 'settle' });
  const call = await tenant.post('/v1/calls', { tool: LONG_NAME, user: USER, arguments: { order: 'A-1' } });
  const before = await tenant.post('/v1/suite-runs', { suite: 'refunds' });
  const after = await tenant.post('/v1/suite-runs', { suite: 'refunds' });
  const broken = await using(fakeEndpoint({ status: 400, body: 'No order has this number.' }));
  await tenant.put('/v1/tools/broken', { target: { type: 'webhook', url: broken.url } });
  await tenant.post('/v1/calls', { tool: 'broken' });
  return { tenant, turn, run, call, before, after };
}

test('the pages for building fit a phone, and can be read in the dark', async () => {
  const { tenant, run, before, after } = await busyTenant();
  const faults = await walk(await openOnPhone(tenant), [
    '/',
    ...['', '/new', `/${LONG_NAME}`].map((rest) => `/tools${rest}`),
    ...['/agents', '/agents/desk', '/connectors', '/connectors/mail', '/schedules', '/schedules/nightly'],
    ...['', '/settle', `/settle?run=${run.id}`].map((rest) => `/workflows${rest}`),
    ...['', '/refunds', `/runs/${after.id}`, `/runs/${after.id}/against/${before.id}`].map(
      (rest) => `/suites${rest}`,
    ),
  ]);
  expect(faults).toEqual([]);
});

test('the pages for running and managing fit a phone, and can be read in the dark', async () => {
  const { tenant, turn, call } = await busyTenant();
  const faults = await walk(await openOnPhone(tenant), [
    ...['/playground', `/playground/${turn.conversation_id}`],
    ...['', '/turns', '/conversations', '/runs', '/approvals', '/failed', '/files'].map(
      (rest) => `/activity${rest}`,
    ),
    ...[`/activity/calls/${call.id}`, `/activity/conversations/${turn.conversation_id}`],
    ...['/insights', '/users', `/users/view?id=${USER}`, '/usage', '/usage?view=statement', '/audit'],
    ...['models', 'secrets', 'keys', 'notifications'].map((tab) => `/settings/${tab}`),
  ]);
  expect(faults).toEqual([]);
});

test("every page of the operator's fits a phone", async () => {
  const { id } = await app.toolbus.tenant();
  const visit = await openOnPhone(app.toolbus.env.TOOLBUS_ADMIN_KEY, '/tenants');
  expect(
    await walk(visit, ['/tenants', '/tenants/plans', '/tenants/dead-letters', `/tenants/${id}`]),
  ).toEqual([]);
});

test('a call is found through the menu and approved on a phone', async () => {
  const { tenant, webhook } = await refundDesk(app.toolbus);
  await tenant.put(`/v1/tools/${LONG_NAME}`, {
    target: { type: 'webhook', url: webhook.url },
    approval: true,
  });
  const order = { order: 'A-1', note: 'The parcel came open, and two of the five glasses were broken.' };
  await tenant.post('/v1/calls', { tool: LONG_NAME, user: USER, arguments: order });
  const visit = await openOnPhone(tenant);
  const { page } = visit;
  await press(page, 'Menu');
  expect(await faultsOf(visit, 'menu')).toEqual([]);
  await follow(page, 'Activity');
  await follow(page, 'Approvals 1');
  await press(page, 'Approve');
  await page.getByRole('dialog').getByText(order.note).waitFor();
  expect(await faultsOf(visit, 'approving')).toEqual([]);
  await submit(page, 'Approve');
  await visit.wasTold(`Approved, and ${LONG_NAME} has run`);
  expect(webhook.requests.map(({ body }) => body)).toEqual([order]);
});
