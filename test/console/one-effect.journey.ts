import { fakeEndpoint, type FakeEndpoint, until } from '#testing';
import { setUpConsole } from './harness';

const app = setUpConsole();
let shop: FakeEndpoint;
const sentTo = (path: string) => shop.requests.filter((request) => request.path === path);
const hook = (path: string) => ({ type: 'webhook', url: shop.url + path });
const parameters = { type: 'object', properties: { order: { type: 'string' } } };

beforeAll(async () => {
  shop = await fakeEndpoint(({ path }) => ({
    drop: path === '/lost' && sentTo(path).length === 1,
    body: 'Refunded.',
  }));
});
afterAll(() => shop.stop());

async function openTool(tool: object, tab: string) {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/refund', { parameters, ...tool });
  const visit = await app.open(tenant, '/tools/refund');
  const named = (role, name: string) => visit.page.getByRole(role, { name, exact: true });
  await named('tab', tab).click();
  return { tenant, visit, page: visit.page, named };
}

test('once is suggested and switched on, and a conflicting save loses neither edit', async () => {
  const tool = { target: hook('/refund') };
  const { tenant, visit, page, named } = await openTool(tool, 'Settings');
  await visit.sees('Suggested');
  await page.getByRole('switch', { name: 'Takes effect once' }).click();
  await page.getByLabel('Business key').fill('{input.order}');
  await visit.inspect('tool-once');

  const theirs = { description: 'Pays back', once: { key: 'theirs' } };
  await tenant.put('/v1/tools/refund', { parameters, ...tool, ...theirs });
  visit.allowErrors(412);
  await named('button', 'Save').click();
  await visit.sees('Somebody else has changed refund');
  expect(await named('button', 'Save both').isDisabled()).toBe(true);
  await page.getByRole('radio', { name: 'Keep yours' }).click();
  await visit.inspect('tool-conflict');
  await named('button', 'Save both').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await until('the save', async () => (await tenant.get('/v1/tools/refund')).version === 3);
  expect(await tenant.get('/v1/tools/refund')).toMatchObject({
    description: 'Pays back',
    once: { key: '{input.order}' },
  });
});

test('a click whose reply is lost, and then a double click, make one call', async () => {
  const { tenant, visit, page } = await openTool({ target: hook('/click') }, 'Test');
  const keys: string[] = [];
  visit.allowErrors(/ERR_CONNECTION_RESET/);
  await page.route('**/v1/calls', async (route) => {
    keys.push(route.request().headers()['idempotency-key']!);
    const response = await route.fetch();
    await (keys.length === 1 ? route.abort('connectionreset') : route.fulfill({ response }));
  });
  await page.getByRole('button', { name: 'Run test' }).click();
  await visit.sees('Toolbus does not answer');
  await page.getByRole('button', { name: 'Run test' }).dblclick();
  await visit.sees('Refunded.');
  expect(keys).toEqual([expect.any(String), keys[0]]);
  expect((await tenant.get('/v1/calls')).data).toHaveLength(1);
  expect(sentTo('/click')).toHaveLength(1);
});

test('a repeat is shown as one, and resolving the unknown call frees its key', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/refund', { parameters, target: hook('/lost'), once: true });
  const refund = () => tenant.post('/v1/calls', { tool: 'refund', arguments: { order: 'A-1' } });
  const [first, repeat] = [await refund(), await refund()];
  const visit = await app.open(tenant, `/activity/calls/${repeat.id}`);
  const { page } = visit;
  await visit.sees('It sent nothing');
  expect(await page.getByRole('link', { name: 'an earlier call' }).getAttribute('href')).toContain(first.id);
  await visit.inspect('activity-repeat');

  await page.getByRole('link', { name: 'Activity' }).click();
  await page.getByRole('link', { name: 'Failed or unknown 1' }).click();
  await page.getByRole('row', { name: 'refund' }).getByRole('button', { name: 'Resolve' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button', { name: 'Resolve' }).click();
  await visit.sees('Choose what happened');
  await dialog.getByRole('radio', { name: 'It had no effect' }).click();
  await dialog.getByLabel('Note').fill('Not in the ledger');
  await visit.inspect('activity-resolve');
  await dialog.getByRole('button', { name: 'Resolve' }).click();
  await visit.sees('No unknown calls');
  expect((await tenant.get(`/v1/calls/${first.id}`)).resolution).toMatchObject({
    outcome: 'failed',
    note: 'Not in the ledger',
  });
  expect((await refund()).status).toBe('succeeded');
});
