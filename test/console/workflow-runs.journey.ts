import type { Page } from 'playwright-core';
import { fakeEndpoint, gate } from '#testing';
import { setUpConsole } from './harness';
import { nodeOn, nodeShows, runIs, valueField } from './harness/canvas';
import { follow, press, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();
const text = { param_type: 'string', required: true };
const webhook = ({ url }: { url: string }) => ({ target: { type: 'webhook', url } });
const item = (page: Page, index: number) =>
  page.getByRole('listitem', { name: `Item ${index}`, exact: true });

test('a loop is set up from a list, shows its progress, and says which items did not succeed', async () => {
  const tenant = await app.toolbus.tenant();
  const last = gate();
  const mail = await using(
    fakeEndpoint(async ({ body }) => {
      if (body.to === 'c59') await last.wait();
      return body.to === 'c55'
        ? { status: 404, body: { error: 'No such address' } }
        : { drop: body.to === 'c7', body: {} };
    }),
  );
  const customers = Array.from({ length: 60 }, (_, index) => ({ email: `c${index}` }));
  await tenant.put('/v1/tools/unpaid', { mode: 'mock', mock: { output: { day: 'Monday', customers } } });
  await tenant.put('/v1/tools/mail', { ...webhook(mail), timeout_ms: 120_000, parameters: { to: text } });
  await tenant.put('/v1/workflows/remind', { nodes: [{ id: 'unpaid', tool: 'unpaid' }] });
  const visit = await app.open(tenant, '/workflows/remind');
  const { page } = visit;

  await press(page, 'Add the tool mail');
  await page.getByRole('switch', { name: 'For each' }).click();
  await press(page, 'Map List');
  await page.getByRole('dialog').getByRole('button', { name: 'nodes.unpaid.customers' }).waitFor();
  expect(
    await page
      .getByRole('dialog')
      .getByRole('button', { name: /^nodes/ })
      .allTextContents(),
  ).toEqual(['nodes.unpaid.customers']);
  await press(page, 'nodes.unpaid.customers');
  await page.getByLabel('Items at a time').fill('4');
  await press(page, 'Map to');
  await press(page, 'item.email');
  await page.getByRole('switch', { name: 'Go on if it fails' }).click();
  await press(page, 'Run');
  await press(page, 'Save and run');
  await nodeShows(page, 'mail', '59 of 60, 1 failed, 1 unknown');
  last.open();
  await runIs(page, '1 unknown item');
  await nodeShows(page, 'mail', 'Succeeded in part');
  await visit.sees('in mail, 1 item failed and 1 item may or may not have taken effect');
  expect(mail.requests).toHaveLength(60);
  expect((await tenant.get('/v1/workflows/remind')).nodes[1]).toMatchObject({
    for_each: '{nodes.unpaid.customers}',
    concurrency: 4,
  });

  await nodeOn(page, 'mail').click();
  await press(page, 'Load more');
  await item(page, 59).waitFor();
  await page.getByLabel('Status of the items').selectOption('failed');
  await item(page, 59).waitFor({ state: 'detached' });
  await item(page, 55).getByText(/404/).waitFor();
  await visit.inspectWithPhone('workflow-loop');
  await follow(page, 'Item 55');
  await page.waitForURL('**/activity/calls/*');
  await visit.sees('c55');
});

test("a loop's items are approved one by one, also on a phone", async () => {
  const tenant = await app.toolbus.tenant();
  const bank = await using(fakeEndpoint());
  await tenant.put('/v1/tools/refund', { ...webhook(bank), approval: true, parameters: { order: text } });
  await tenant.put('/v1/workflows/refunds', {
    parameters: { type: 'object', properties: { orders: { type: 'array', items: { type: 'string' } } } },
    nodes: [
      {
        id: 'refund',
        tool: 'refund',
        for_each: '{input.orders}',
        arguments: { order: '{item}' },
        on_error: 'continue',
      },
    ],
  });
  const run = await tenant.post('/v1/workflow-runs', { workflow: 'refunds', input: { orders: ['a', 'b'] } });
  const visit = await app.open(tenant, `/workflows/refunds?run=${run.id}`);
  const { page } = visit;
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole('list', { name: 'Nodes of the run' }).getByRole('button').click();
  await press(item(page, 1), 'Approve');
  await submit(page, 'Approve');
  await item(page, 1).waitFor({ state: 'detached' });
  await press(item(page, 0), 'Reject');
  await submit(page, 'Reject');
  await nodeShows(page, 'refund', '2 of 2, 1 failed');
  expect(bank.requests.map(({ body }) => body)).toEqual([{ order: 'b' }]);
});

test("a wait is given in units and shows its end, and the run is listed behind other workflows' runs", async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/note', { mode: 'mock', mock: { output: {} } });
  for (const name of ['later', 'other'])
    await tenant.put(`/v1/workflows/${name}`, { nodes: [{ id: 'note', tool: 'note' }] });
  const visit = await app.open(tenant, '/workflows/later');
  const { page } = visit;
  await press(page, 'Add a wait');
  await page.getByLabel('Wait', { exact: true }).selectOption('Until a mapped time');
  await valueField(page, 'Time').fill('{input.at}');
  await nodeShows(page, 'wait', 'Needs a fix');
  await page.getByLabel('Wait', { exact: true }).selectOption('For a while');
  await page.getByLabel('Duration').fill('1.5');
  await page.getByLabel('Unit').selectOption('Days');
  await nodeShows(page, 'wait', 'Waits 36 hours');
  await press(page, 'Run');
  await press(page, 'Save and run');
  await visit.sees('Waits until');
  const [run] = (await tenant.get('/v1/workflow-runs')).data;
  await nodeOn(page, 'wait').locator(`time[datetime="${run.wait_until}"]`).waitFor();
  expect((await tenant.get('/v1/workflows/later')).nodes[1]).toEqual({
    id: 'wait',
    wait: { ms: 129_600_000 },
  });

  await Promise.all(
    Array.from({ length: 51 }, () => tenant.post('/v1/workflow-runs', { workflow: 'other' })),
  );
  await page.goto('/workflows/later');
  await page.getByRole('list', { name: 'Recent runs' }).getByText('Waits until').waitFor();
  await follow(page, 'Schedule');
  await page.waitForURL('**/schedules/new?workflow=later');
});

test('Resume leads to a call in doubt, goes on once without paying again, and links both runs', async () => {
  const tenant = await app.toolbus.tenant();
  const bank = await using(fakeEndpoint());
  const mail = await using(fakeEndpoint(({ index }) => ({ drop: index === 0, body: {} })));
  await tenant.put('/v1/tools/pay', webhook(bank));
  await tenant.put('/v1/tools/mail', webhook(mail));
  await tenant.put('/v1/workflows/settle', {
    nodes: [
      { id: 'pay', tool: 'pay' },
      { id: 'mail', tool: 'mail', needs: ['pay'] },
    ],
    output: { paid: '{nodes.pay}', told: '{nodes.mail}' },
  });
  const first = await tenant.post('/v1/workflow-runs', { workflow: 'settle' });
  const visit = await app.open(tenant, `/workflows/settle?run=${first.id}`);
  const { page } = visit;
  visit.allowErrors(409);
  await press(page, 'Run again');
  await visit.sees('it repeats what succeeded or may have: pay, mail.');
  await submit(page, 'Cancel');

  await press(page, 'Resume');
  const inDoubt = page.getByRole('list', { name: 'Calls to resolve or retry' });
  await inDoubt.waitFor();
  await visit.screenshot('workflow-resume-refused');
  await press(inDoubt, 'Resolve');
  await page.getByRole('radio', { name: 'It had no effect' }).click();
  await submit(page, 'Resolve');
  await inDoubt.getByText('Resolved', { exact: true }).waitFor();
  await page.getByRole('button', { name: 'Resume', exact: true }).dblclick();
  await runIs(page, 'Succeeded');
  await nodeShows(page, 'pay', 'Reused');
  await nodeShows(page, 'mail', 'Succeeded');
  expect([bank.requests.length, mail.requests.length]).toEqual([1, 2]);
  expect((await tenant.get('/v1/workflow-runs')).data).toHaveLength(2);

  await follow(page, 'The earlier run');
  await runIs(page, 'Unknown');
  await follow(page, 'The later run');
  await runIs(page, 'Succeeded');
});

test("Resume is not offered on a node's test, which cannot be resumed", async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/pay', webhook(await using(fakeEndpoint({ status: 400 }))));
  await tenant.put('/v1/workflows/settle', { nodes: [{ id: 'pay', tool: 'pay' }] });
  const { id } = await tenant.post('/v1/workflows/settle/nodes/pay/test', {});
  const { page } = await app.open(tenant, `/workflows/settle?run=${id}`);
  await runIs(page, 'Failed');
  expect(await page.getByRole('button', { name: 'Resume', exact: true }).count()).toBe(0);
});
