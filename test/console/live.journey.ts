import type { Page } from 'playwright-core';
import { fakeModel, gate, type TestTenant, until } from '#testing';
import { setUpConsole } from './harness';
import { press, submit } from './harness/controls';
import { cuttableLine } from './harness/cuttable-line';

const app = setUpConsole();
const servers: { stop(): unknown }[] = [];
afterAll(() => Promise.all(servers.map((server) => server.stop())));

const MOCK = { mode: 'mock', mock: { output: {} } };
const parameters = { type: 'object', properties: { order: { type: 'integer' } } };
const setRate = ({ id }: TestTenant, requests_per_minute: number) =>
  app.toolbus.operator.patch(`/v1/tenants/${id}`, { limits: { requests_per_minute } });
const approveButtons = (page: Page) => page.getByRole('button', { name: 'Approve', exact: true });
const refund = (tenant: TestTenant, order: number) =>
  tenant.post('/v1/calls', { tool: 'refund', arguments: { order } });

async function shop(script: Parameters<typeof fakeModel>[0] = ['Hello.']) {
  const tenant = await app.toolbus.tenant();
  const model = await fakeModel(script);
  servers.push(model);
  await tenant.put('/v1/models/main', model.definition);
  await tenant.put('/v1/tools/refund', { ...MOCK, parameters, approval: true });
  await tenant.put('/v1/agents/clerk', { model: 'main', tools: ['refund'] });
  return tenant;
}

function requestsOf(page: Page): string[] {
  const requests: string[] = [];
  page.on('request', (request) => {
    const { pathname } = new URL(request.url());
    if (pathname.startsWith('/v1/')) requests.push(`${request.method()} ${pathname}`);
  });
  return requests;
}

function hintsOf(page: Page): string[] {
  const hints: string[] = [];
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => hints.push(String(payload))));
  return hints;
}

/** A later hint shows that those of earlier changes have come. */
async function awaitHints(tenant: TestTenant, hints: string[]): Promise<void> {
  const seen = hints.length;
  await refund(tenant, 1);
  await until('the hint', () => hints.slice(seen).some((hint) => hint.includes('calls')));
}

const setHidden = (page: Page, value: boolean) =>
  page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'))`);

test('with 60 requests a minute, 40 open approval cards cost nothing while idle, and can be approved', async () => {
  const calls = Array.from({ length: 40 }, (_, order) => ({ name: 'refund', arguments: { order } }));
  const tenant = await shop([{ calls }]);
  const turn = await tenant.post('/v1/turns', { agent: 'clerk', input: 'Refund them all' });
  await setRate(tenant, 60);
  const visit = await app.open();
  const { page } = visit;
  await page.clock.install();
  const requests = requestsOf(page);
  await page.goto(`/playground/${turn.conversation_id}#key=${tenant.apiKey}`);
  await approveButtons(page).nth(39).waitFor();
  await until('the read of the open calls', () => requests.includes('GET /v1/calls'));

  const loaded = requests.length;
  for (let step = 0; step < 12; step++) await page.clock.fastForward(10_000);
  await approveButtons(page).first().click();
  await approveButtons(page).nth(39).waitFor({ state: 'detached' });
  const idle = requests.slice(
    loaded,
    requests.findIndex((request) => request.startsWith('POST')),
  );
  // A hint of the setting up may come late.
  expect(idle.length).toBeLessThan(5);

  await tenant.post(`/v1/calls/${turn.calls[1].id}/approve`);
  await approveButtons(page).nth(38).waitFor({ state: 'detached' });
  expect(requests.length).toBeLessThan(30);
});

test('on a busy tenant refreshing leaves room to approve, and resumes when the limit is raised', async () => {
  const tenant = await shop();
  await refund(tenant, 1);
  const visit = await app.open(tenant, '/activity/approvals');
  const { page } = visit;
  visit.allowErrors(429);
  await approveButtons(page).waitFor();
  await setRate(tenant, 60);
  await Promise.all(Array.from({ length: 40 }, () => tenant.get('/v1/account')));
  await refund(tenant, 2);
  await visit.sees('This page may be behind');
  await visit.inspectWithPhone('live-held');
  await approveButtons(page).last().click();
  await submit(page, 'Approve');
  await visit.wasTold('Approved');

  await refund(tenant, 3);
  await setRate(tenant, 1);
  await approveButtons(page).first().click();
  await press(page.getByRole('dialog'), 'Approve');
  await visit.sees('The limit of 1 requests a minute is reached');
  await submit(page, 'Cancel');
  await setRate(tenant, 6000);
  await approveButtons(page).nth(1).waitFor();
  await page.getByText('This page may be behind').waitFor({ state: 'detached' });
});

test('twelve conversations in the tabs of one browser all stay live', async () => {
  const tenant = await shop(({ messages }) => `Heard ${messages.at(-1).content}`);
  const visit = await app.open(tenant, '/playground');
  const tabs: { page: Page; conversation_id: string }[] = [];
  for (let count = 0; count < 12; count++) {
    const { id } = await tenant.post('/v1/conversations', { agent: 'clerk' });
    const page = await visit.page.context().newPage();
    await page.goto(`/activity/conversations/${id}`);
    await page.getByText('Nothing has been said yet').waitFor();
    tabs.push({ page, conversation_id: id });
  }
  await Promise.all(
    tabs.map(async ({ page, conversation_id }, index) => {
      await tenant.post('/v1/turns', { conversation_id, input: `tab ${index}` });
      await page.getByText(`Heard tab ${index}`).waitFor();
    }),
  );
});

test('a hidden tab reads nothing, and a page catches up when shown and after a lost connection', async () => {
  const tenant = await shop();
  const line = await cuttableLine(app.toolbus.url);
  servers.push(line);
  const visit = await app.open();
  const { page } = visit;
  visit.allowOrigin(line.url);
  visit.allowErrors(/net::ERR_|WebSocket connection/);
  const hints = hintsOf(page);
  await page.clock.install();
  await page.goto(`${line.url}/agents#key=${tenant.apiKey}`);
  await visit.sees('clerk');

  await setHidden(page, true);
  await tenant.put('/v1/agents/porter', { model: 'main' });
  await awaitHints(tenant, hints);
  const requests = requestsOf(page);
  await page.clock.runFor(600_000);
  await page.evaluate(() => fetch('/v1/fence').then(() => undefined));
  visit.allowErrors(404);
  await until('the fence', () => requests.length > 0);
  expect(requests).toEqual(['GET /v1/fence']);
  await setHidden(page, false);
  await visit.sees('porter');

  line.cut();
  await tenant.put('/v1/agents/usher', { model: 'main' });
  line.mend();
  await visit.sees('usher');
});

test('a limited key, which gets no hints, catches up by the timer', async () => {
  const tenant = await shop();
  const { api_key } = await tenant.post('/v1/keys', { scopes: ['read', 'approve'], tools: ['refund'] });
  const visit = await app.open(api_key, '/activity/approvals');
  await visit.hasLoaded();
  await refund(tenant, 1);
  await approveButtons(visit.page).waitFor();
});

test('a change that is hinted during a read, or whose read is refused, is shown with no further hint', async () => {
  const tenant = await shop();
  const visit = await app.open();
  const { page } = visit;
  const hints = hintsOf(page);
  await page.goto(`/agents#key=${tenant.apiKey}`);
  await visit.sees('clerk');
  const agents = /\/v1\/agents\?/;

  const reply = gate();
  await page.route(agents, async (route) => {
    const response = await route.fetch();
    await reply.wait();
    await route.fulfill({ response });
  });
  await tenant.put('/v1/agents/porter', { model: 'main' });
  await reply.reached;
  await tenant.put('/v1/agents/usher', { model: 'main' });
  await awaitHints(tenant, hints);
  reply.open();
  await visit.sees('usher');

  visit.allowErrors(429);
  const refusal = {
    status: 429,
    headers: { 'retry-after': '1' },
    json: { code: 'rate_limited', detail: 'Later' },
  };
  let hasRefused = false;
  await page.route(agents, async (route) => {
    const isFirstSight = !hasRefused && (await (await route.fetch()).text()).includes('warden');
    if (!isFirstSight) return route.fallback();
    hasRefused = true;
    await route.fulfill(refusal);
  });
  await tenant.put('/v1/agents/warden', { model: 'main' });
  await visit.sees('warden');
  expect(hasRefused).toBe(true);
  await page.getByText('This page may be behind').waitFor({ state: 'detached' });
  await page.unrouteAll({ behavior: 'wait' });
});

test('loading more of a list does not lose a hint', async () => {
  const tenant = await shop();
  await Promise.all(
    Array.from({ length: 51 }, (_, index) => tenant.post('/v1/keys', { name: `key ${index}` })),
  );
  const first = (await tenant.get('/v1/keys')).data.find(({ name }) => name);
  const visit = await app.open();
  const { page } = visit;
  const hints = hintsOf(page);
  await page.goto(`/settings/keys#key=${tenant.apiKey}`);
  await page.getByText(first.name, { exact: true }).waitFor();
  await setHidden(page, true);
  await tenant.delete(`/v1/keys/${first.id}`);
  await awaitHints(tenant, hints);
  await press(page, 'Load more');
  await page.getByRole('button', { name: 'Load more' }).waitFor({ state: 'detached' });
  await setHidden(page, false);
  await page.getByText(first.name, { exact: true }).waitFor({ state: 'detached' });
});

test('where no WebSocket opens, a conversation and a list stay current', async () => {
  const tenant = await shop(['Hello.']);
  const { id } = await tenant.post('/v1/conversations', { agent: 'clerk' });
  const visit = await app.open();
  const { page } = visit;
  visit.allowErrors(/net::ERR_|WebSocket connection/);
  await page.addInitScript(`globalThis.WebSocket = class extends WebSocket {
    constructor(url, protocols) { super(url.replace('/socket', '/refused'), protocols); }
  }`);
  const streamed = page.waitForResponse(/\/events/);
  await page.goto(`/activity/conversations/${id}#key=${tenant.apiKey}`);
  await streamed;
  await tenant.post('/v1/turns', { conversation_id: id, input: 'Hi' });
  await visit.sees('Hello.');
  await page.goto('/agents');
  await visit.sees('clerk');
  await tenant.put('/v1/agents/porter', { model: 'main' });
  await visit.sees('porter');
});

test('an idle page is signed out when its key is revoked', async () => {
  const tenant = await shop();
  const { id, api_key } = await tenant.post('/v1/keys', {});
  const visit = await app.open(api_key, '/agents');
  visit.allowErrors(401);
  await visit.sees('clerk');
  await tenant.delete(`/v1/keys/${id}`);
  await visit.page.getByText('clerk').first().waitFor({ state: 'detached' });
  await visit.page.locator('input[type=password]').waitFor();
});
