import { fakeEndpoint, type FakeEndpoint, until } from '#testing';
import { setUpConsole } from './harness';
import { fill, follow, press, submit } from './harness/controls';

const PLANS = { master: { call_prices: { custom_micros: 1_000_000 } } };
const app = setUpConsole({ env: { TOOLBUS_PLANS: JSON.stringify(PLANS) } });
let shop: FakeEndpoint;
const hook = (path: string) => ({ type: 'webhook', url: shop.url + path });
const sentTo = (path: string) => shop.requests.filter((request) => request.path === path);

beforeAll(async () => {
  shop = await fakeEndpoint(({ path }) => (path.startsWith('/gone') ? { status: 404 } : { body: {} }));
});
afterAll(() => shop.stop());

test('an approved call that the budget refuses is reported as failed, with the limit in money', async () => {
  const tenant = await app.toolbus.tenant({ limits: { spend_micros_per_month: 1_000_000 } });
  await tenant.put('/v1/tools/refund', { target: hook('/refund'), approval: true });
  for (const order of ['A-1', 'A-2'])
    await tenant.post('/v1/calls', { tool: 'refund', arguments: { order } });
  const visit = await app.open(tenant, '/activity/approvals');
  const { page } = visit;
  async function approve(order: string): Promise<void> {
    await press(page.getByRole('row', { name: order }), 'Approve');
    await submit(page, 'Approve');
  }

  await approve('A-1');
  await visit.wasTold('Approved, and refund has run');
  await approve('A-2');
  await visit.wasTold('The approved call to refund failed. The monthly spend limit of 1.00 has no room');
  expect(sentTo('/refund').map(({ body }) => body)).toEqual([{ order: 'A-1' }]);
  await follow(page, 'Failed or unknown 1');
  await page.getByRole('cell', { name: 'limit of 1.00 has no room for the 1.00 that' }).waitFor();
});

test('rejecting a call that a colleague has just approved says so', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/pay', { target: hook('/pay'), approval: true });
  const { id } = await tenant.post('/v1/calls', { tool: 'pay' });
  const visit = await app.open(tenant, '/activity/approvals');
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  visit.allowErrors(409);
  await press(page, 'Reject');
  await fill(dialog, 'Reason', 'Paid already');

  await tenant.post(`/v1/calls/${id}/approve`);
  await visit.sees('Nothing awaits approval');
  await dialog.getByText(/^Approved .* by/).waitFor();
  await press(dialog, 'Reject');
  await dialog.getByText('it has already been approved').waitFor();
});

test('a failed call is retried at the corrected URL, or at the old one by choice', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/ship', { target: hook('/gone/ship') });
  const [first, second] = [
    await tenant.post('/v1/calls', { tool: 'ship' }),
    await tenant.post('/v1/calls', { tool: 'ship' }),
  ];
  await tenant.put('/v1/tools/ship', { target: hook('/ship') });
  const visit = await app.open(tenant);
  const { page } = visit;
  for (const [{ id }, version, status] of [
    [first, 'The newest version', 'Succeeded'],
    [second, 'The same version', 'Failed'],
  ]) {
    await page.goto(`/activity/calls/${id}`);
    await press(page, 'Retry');
    await page.getByRole('radio', { name: version }).click();
    await submit(page, 'Retry');
    await visit.sees('Retry of');
    await page.locator('.page-heading').getByText(status).waitFor();
  }
  expect([sentTo('/ship').length, sentTo('/gone/ship').length]).toEqual([1, 3]);
});

test('the oldest failure shows behind 55 that were retried, and a call to no tool can be resolved', async () => {
  const tenant = await app.toolbus.tenant();
  const replies = [{ calls: [{ name: 'made_up', arguments: {} }] }, { text: 'Sorry.' }];
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'main', options: { replies } });
  await tenant.put('/v1/tools/send', { target: hook('/gone/send') });
  await tenant.put('/v1/agents/desk', { model: 'main', tools: ['send'] });
  await tenant.post('/v1/turns', { agent: 'desk', input: 'Go' });
  const failed = await Promise.all(
    Array.from({ length: 55 }, () => tenant.post('/v1/calls', { tool: 'send' })),
  );
  await tenant.put('/v1/tools/send', { target: hook('/send') });
  await Promise.all(failed.map(({ id }) => tenant.post(`/v1/calls/${id}/retry`, { newest_version: true })));

  const visit = await app.open(tenant, '/activity');
  const { page } = visit;
  await follow(page, 'Failed or unknown 1');
  await press(page.getByRole('row', { name: 'made_up' }), 'Resolve');
  await submit(page, 'Resolve');
  await visit.sees('No failed calls');
  await page.getByRole('link', { name: 'Failed or unknown', exact: true }).waitFor();
});

test('the list of runs tells of waits, failed items and resuming, and filters by workflow', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/remind', { target: hook('/gone/remind') });
  const workflows = {
    later: { id: 'pause', wait: { ms: 86_400_000 } },
    each: { id: 'remind', tool: 'remind', for_each: '{input.names}', on_error: 'continue' },
    once: { id: 'remind', tool: 'remind' },
  };
  for (const [name, node] of Object.entries(workflows))
    await tenant.put(`/v1/workflows/${name}`, { nodes: [node] });
  const waiting = await tenant.post('/v1/workflow-runs', { workflow: 'later', wait: false });
  await tenant.post('/v1/workflow-runs', { workflow: 'each', input: { names: ['a', 'b'] } });
  const failed = await tenant.post('/v1/workflow-runs', { workflow: 'once' });
  await tenant.post(`/v1/workflow-runs/${failed.id}/resume`);
  await until('the wait', async () => (await tenant.get(`/v1/workflow-runs/${waiting.id}`)).wait_until);

  const { page } = await app.open(tenant, '/activity/runs');
  const row = (name: RegExp) => page.getByRole('row', { name });
  for (const name of [/^later Waits until/, /^each Succeeded 2 failed items/, /^once Failed Resumed/])
    await row(name).waitFor();
  await page.getByLabel('Workflow', { exact: true }).selectOption('once');
  await row(/^later/).waitFor({ state: 'detached' });
  await row(/^once Failed Resumes a run/).waitFor();
});

test("an open call's page lets go of the call once its user is erased", async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/note', { target: hook('/note') });
  const { id } = await tenant.post('/v1/calls', { tool: 'note', arguments: { text: 'Gout' }, user: 'u1' });
  const visit = await app.open(tenant, `/activity/calls/${id}`);
  visit.allowErrors(404);
  await visit.sees('Gout');
  await tenant.delete('/v1/users/u1');
  await visit.sees('Not found');
  await visit.page.getByText('Gout').waitFor({ state: 'detached' });
});
