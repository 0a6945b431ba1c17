import type { Page } from 'playwright-core';
import { parseJson, stringifyJson } from '#json';
import { type FakeEndpoint, fakeEndpoint, fakeSearxng, gate } from '#testing';
import { setUpConsole } from './harness';
import { drawArrow, nodeOn, nodeShows, runIs, valueField } from './harness/canvas';

const app = setUpConsole();
const MARKUP = '<img src=x onerror="alert(1)">';
const text = { param_type: 'string', required: true };
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

const fakes: FakeEndpoint[] = [];
afterEach(() => Promise.all(fakes.splice(0).map((fake) => fake.stop())));

test('a plugin is dragged in, installed, mapped, tested alone, and watched in a run', async () => {
  const tenant = await app.toolbus.tenant();
  const search = await fakeSearxng();
  const sending = gate();
  const mail = await fakeEndpoint(async () => {
    await sending.wait();
    return { body: { sent: MARKUP } };
  });
  fakes.push(search, mail);
  await tenant.put('/v1/tools/send_mail', {
    parameters: { subject: text },
    timeout_ms: 120_000,
    target: { type: 'webhook', url: mail.url },
  });
  const visit = await app.open(tenant, '/workflows');
  const { page } = visit;
  visit.allowErrors(400, 422);
  await visit.sees('No workflows yet');
  await button(page, 'New workflow').first().click();
  await page.getByLabel('Name').fill('digest');
  await page.keyboard.press('Enter');
  await nodeOn(page, 'Input').click();
  await visit.screenshot('workflow-empty');
  await button(page, 'Add parameter').click();
  await valueField(page, 'Name').fill('topic');
  await page.keyboard.press('Enter');

  const canvas = page.getByRole('region', { name: 'Canvas' });
  await button(page, 'Add the plugin search_searxng').dragTo(canvas, { targetPosition: { x: 130, y: 60 } });
  await button(page, 'Install and add').click();
  await page
    .getByRole('dialog')
    .getByText(/required/i)
    .waitFor();
  await page.getByLabel('Base URL').fill(search.url);
  await visit.inspect('workflow-install');
  await button(page, 'Install and add').click();
  await valueField(page, 'Id').fill('search');
  await page.keyboard.press('Enter');
  await button(page, 'Map query').click();
  await button(page, 'input.topic').click();

  await page.getByRole('tab', { name: 'Test' }).click();
  await valueField(page, 'topic').fill('fjords');
  await button(page, 'Save and test').click();
  await search.received();
  expect(search.requests.map(({ query }) => String(query))).toEqual(['format=json&q=fjords']);
  await page.getByRole('group', { name: 'Outcome of search' }).getByText('https://a.example/').waitFor();
  await visit.inspect('workflow-test');

  await button(page, 'Add the tool send_mail').dragTo(canvas, { targetPosition: { x: 400, y: 580 } });
  await drawArrow(page, 'search', 'send_mail');
  await button(page, 'Stop waiting for search').waitFor();
  await valueField(page, 'subject').fill('Found: ');
  await page.keyboard.type('{title');
  await page.getByRole('option', { name: 'nodes.search.results[0].title', selected: true }).waitFor();
  await page.keyboard.press('Enter');
  await button(page, 'Tidy up').click();
  await visit.inspect('workflow');

  await button(page, 'Run').click();
  await valueField(page, 'topic').fill('');
  await button(page, 'Save and run').click();
  await page
    .getByRole('dialog')
    .getByText(/is required/i)
    .first()
    .waitFor();
  await valueField(page, 'topic').fill('glaciers');
  await button(page, 'Start the run').click();
  await nodeShows(page, 'search', 'Succeeded');
  await sending.reached;
  await page.reload();
  await nodeShows(page, 'send_mail', 'Running');
  await visit.inspect('workflow-running');
  sending.open();
  await nodeShows(page, 'send_mail', 'Succeeded');
  await runIs(page, 'Succeeded');
  await visit.screenshot('workflow-done');
  expect(await page.getByRole('group', { name: 'Output of the run' }).innerText()).toContain('<img src=x');
  expect(mail.requests.map(({ body }) => body)).toEqual([{ subject: 'Found: glaciers' }]);
  expect((await tenant.get('/v1/workflows/digest')).nodes).toEqual([
    { id: 'search', tool: 'search_searxng', arguments: { query: '{input.topic}' } },
    {
      id: 'send_mail',
      tool: 'send_mail',
      needs: ['search'],
      arguments: { subject: 'Found: {nodes.search.results[0].title}' },
    },
  ]);

  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Workflows' }).click();
  await page.getByRole('link', { name: 'digest' }).waitFor();
  await visit.inspect('workflows');
});

test('the keyboard does all that dragging does, and an edit changes nothing else', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/tools/find_order', { mode: 'mock', mock: { output: { status: 'paid' } } });
  await tenant.put('/v1/tools/refund', { mode: 'mock', mock: { output: { done: true } }, approval: true });
  const definition = (id: string, more = '') =>
    `[{"id":"${id}","tool":"find_order","on_error":"continue"},` +
    `{"id":"remind","model":"main","prompt":"Remind of {nodes.${id}}","when":{"value":"{nodes.${id}.status}","matches":{"enum":["unpaid",7300000000000000123]}}}${more}]`;
  const before = await tenant.put('/v1/workflows/settle', {
    parameters: { type: 'object', properties: { note: { type: ['string', 'null'], maxLength: 9 } } },
    nodes: parseJson(definition('a')),
    output: { status: '{nodes.a.status}' },
  });
  const visit = await app.open(tenant, '/workflows/settle');
  const { page } = visit;

  await button(page, 'Add the tool refund').press('Enter');
  await button(page, 'Wait for a node').press('Enter');
  await page.getByRole('menuitem', { name: 'a', exact: true }).press('Enter');
  await nodeOn(page, 'a').press('Enter');
  await valueField(page, 'Id').fill('order');
  await page.keyboard.press('Enter');
  await nodeOn(page, 'order').press('Delete');
  await nodeShows(page, 'remind', 'Needs a fix');
  await button(page, 'Undo').press('Enter');
  await page.getByLabel('Arrow from order to remind').press('Delete');
  await visit.wasTold('Change that mapping first');
  await nodeOn(page, 'remind').press('Enter');
  await visit.inspect('workflow-condition');

  await button(page, 'Run').press('Enter');
  await button(page, 'Save and run').press('Enter');
  await nodeShows(page, 'remind', 'Skipped');
  await page.getByRole('button', { name: 'refund Awaiting approval' }).press('Enter');
  await visit.inspect('workflow-approval');
  await button(page, 'Approve').press('Enter');
  await nodeShows(page, 'refund', 'Succeeded');
  await button(page, 'Close the details').press('Enter');
  await runIs(page, 'Succeeded');

  const after = await tenant.get('/v1/workflows/settle');
  expect(after.nodes).toEqual(
    parseJson(definition('order', ',{"id":"refund","tool":"refund","needs":["order"]}')),
  );
  expect(stringifyJson([after.parameters, after.output])).toBe(
    stringifyJson([before.parameters, { status: '{nodes.order.status}' }]),
  );

  await button(page, 'Run').press('Enter');
  await button(page, 'Start the run').press('Enter');
  await runIs(page, 'Awaiting approval');
  await button(page, 'Cancel the run').press('Enter');
  await runIs(page, 'Cancelled');
  await button(page, 'Close the run').press('Enter');
  await page.getByRole('list', { name: 'Recent runs' }).getByText('Succeeded').click();
  await nodeShows(page, 'refund', 'Succeeded');
});

test('a refused save marks its node and loses nothing, and a failed node says why', async () => {
  const tenant = await app.toolbus.tenant();
  const shop = await fakeEndpoint({ status: 404, body: { error: 'No such order' } });
  fakes.push(shop);
  await tenant.put('/v1/tools/find_order', { target: { type: 'webhook', url: shop.url } });
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/workflows/lookup', { nodes: [{ id: 'order', tool: 'find_order' }] });
  const visit = await app.open(tenant, '/workflows/lookup');
  const { page } = visit;
  visit.allowErrors(400);
  await button(page, 'Add the model main').click();
  await valueField(page, 'Prompt').fill('Sum up {nodes.absent}.');
  await button(page, 'Save').click();
  await page
    .getByRole('alert')
    .getByText(/absent/)
    .first()
    .waitFor();
  await visit.sees('The node "main" names the node "absent"');
  await nodeShows(page, 'main', 'Needs a fix');
  await visit.inspect('workflow-refused');

  await page.reload();
  await nodeOn(page, 'main').click();
  expect(await valueField(page, 'Prompt').innerText()).toBe('Sum up {nodes.absent}.');
  await valueField(page, 'Prompt').fill('Sum up {nodes.order}.');
  await nodeOn(page, 'Output').click();
  await page.getByRole('radio', { name: 'One value' }).click();
  await button(page, 'Map Value').click();
  await visit.inspect('workflow-map');
  await button(page, 'nodes.main').click();
  await button(page, 'Run').click();
  await visit.screenshot('workflow-start');
  await button(page, 'Save and run').click();
  await runIs(page, 'Failed');
  await nodeShows(page, 'order', 'Failed');
  await nodeOn(page, 'order').click();
  await page.getByRole('group', { name: 'Outcome of order' }).getByText(/404/).first().waitFor();
  await visit.inspect('workflow-failed');
  expect((await tenant.get('/v1/workflows/lookup')).output).toBe('{nodes.main}');
});

test('the canvas tells a running node from a queued and a pending one', async () => {
  const tenant = await app.toolbus.tenant();
  const answering = gate();
  const slow = await fakeEndpoint(async () => {
    await answering.wait();
    return { body: {} };
  });
  const busy = await fakeEndpoint({ status: 429, headers: { 'retry-after': '600' }, body: {} });
  fakes.push(slow, busy);
  await tenant.put('/v1/tools/slow', { timeout_ms: 120_000, target: { type: 'webhook', url: slow.url } });
  await tenant.put('/v1/tools/busy', { target: { type: 'webhook', url: busy.url } });
  await tenant.put('/v1/workflows/new', {
    nodes: [
      { id: 'sent', tool: 'slow' },
      { id: 'put_off', tool: 'busy' },
      { id: 'later', tool: 'slow', needs: ['sent'] },
    ],
  });
  const run = await tenant.post('/v1/workflow-runs', { workflow: 'new', input: {}, wait: false });
  await Promise.all([answering.reached, busy.received()]);
  const { page } = await app.open(tenant, `/workflows/new?run=${run.id}`);
  await nodeShows(page, 'sent', 'Running');
  await nodeShows(page, 'put_off', 'Queued');
  await nodeShows(page, 'later', 'Pending');
  answering.open();
  await nodeShows(page, 'later', 'Succeeded');
});
