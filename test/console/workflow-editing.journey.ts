import type { Page } from 'playwright-core';
import { fakeEndpoint, type TestTenant, until } from '#testing';
import { setUpConsole } from './harness';
import { nodeOn, nodeShows, runIs, valueField } from './harness/canvas';
import { follow, press, showTab, submit } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();
const text = { param_type: 'string', required: true };
const mocked = (output: object = {}) => ({ mode: 'mock', mock: { output } });

async function save(page: Page, version: number, button = 'Save') {
  await press(page, button);
  await page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
}

async function rename(page: Page, field: string, name: string) {
  await valueField(page, field).fill(name);
  await page.keyboard.press('Enter');
}

async function map(page: Page, field: string, path: string) {
  await press(page, `Map ${field}`);
  await press(page, path);
}

async function move(page: Page, node: string, key: string) {
  await nodeOn(page, node).click();
  await nodeOn(page, node).press(key);
  await page.getByText('Unsaved edits', { exact: true }).waitFor();
}

const placeOf = (page: Page, node: string) => nodeOn(page, node).evaluate(({ style }) => style.transform);
const transformOf = ({ x, y }: { x: number; y: number }) => `translate(${x}px, ${y}px)`;

async function mailer(): Promise<TestTenant> {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/find', {
    ...mocked({ email: 'a@b.example' }),
    parameters: { order: text, shop: text },
  });
  await tenant.put('/v1/tools/count', { ...mocked({ total: 3 }), parameters: { shop: text } });
  await tenant.put('/v1/tools/mail', { ...mocked(), parameters: { to: text, body: text } });
  await tenant.put('/v1/workflows/notify', {
    parameters: { order: text },
    nodes: [
      { id: 'find', tool: 'find', arguments: { order: '{input.order}', shop: 'north' } },
      { id: 'mail', tool: 'mail', arguments: { to: '{nodes.find.email}', body: 'About {input.order}' } },
    ],
  });
  return tenant;
}

test("mappings follow a renamed input and are marked for a removed one, and a node's old tool leaves nothing", async () => {
  const tenant = await mailer();
  const visit = await app.open(tenant, '/workflows/notify');
  const { page } = visit;
  await nodeOn(page, 'Input').click();
  await rename(page, 'Name', 'number');
  await save(page, 2);
  expect((await tenant.get('/v1/workflows/notify')).nodes).toMatchObject([
    { arguments: { order: '{input.number}' } },
    { arguments: { body: 'About {input.number}' } },
  ]);

  await nodeOn(page, 'find').click();
  await showTab(page, 'Test');
  await valueField(page, 'number').fill('7');
  await press(page, 'Test this node');
  const outcome = page.getByRole('group', { name: 'Outcome of find' });
  await outcome.getByText('a@b.example').waitFor();
  await showTab(page, 'Set up');
  await page.getByLabel('Tool', { exact: true }).selectOption('count');
  await visit.sees('Removed the arguments that it does not take: order.');
  await nodeShows(page, 'mail', 'Needs a fix');
  await showTab(page, 'Test');
  await page.getByRole('button', { name: 'Save and test' }).waitFor();
  expect(await outcome.count()).toBe(0);
  await nodeOn(page, 'mail').click();
  await visit.sees('It reads {nodes.find.email}, but no such field is declared.');
  await map(page, 'to', 'nodes.find.total');
  await nodeOn(page, 'mail').getByText('Needs a fix').waitFor({ state: 'detached' });
  await save(page, 3);
  expect((await tenant.get('/v1/workflows/notify')).nodes[0].arguments).toEqual({ shop: 'north' });

  await nodeOn(page, 'Input').click();
  await press(page, 'Remove number');
  await nodeShows(page, 'mail', 'Needs a fix');
  await press(page, 'Run');
  await visit.sees('Still marked as needing a fix: mail.');
});

test('Enter starts a run with what was typed, Equals compares text with text, and a double click starts one run', async () => {
  const tenant = await mailer();
  const shop = await using(fakeEndpoint({ body: { email: 'a@b.example' } }));
  await tenant.put('/v1/tools/find', {
    parameters: { order: text, shop: text },
    target: { type: 'webhook', url: shop.url },
  });
  const { page } = await app.open(tenant, '/workflows/notify');
  await nodeOn(page, 'mail').click();
  await page.getByRole('switch', { name: 'Run only on a condition' }).click();
  await map(page, 'Value to check', 'input.order');
  await valueField(page, 'Compared with').fill('1042');
  await press(page, 'Run');
  await valueField(page, 'order').fill('1042');
  await page.keyboard.press('Enter');
  await nodeShows(page, 'mail', 'Succeeded');

  await press(page, 'Run');
  await valueField(page, 'order').fill('77');
  await page.getByRole('button', { name: 'Start the run' }).dblclick();
  await nodeShows(page, 'mail', 'Skipped');
  await runIs(page, 'Succeeded');
  expect(shop.requests.map(({ body }) => body.order)).toEqual(['1042', '77']);
  expect((await tenant.get('/v1/workflow-runs')).data).toHaveLength(2);
});

test("a condition offers an answer's fields and choices, and a path that cannot exist is shown at its node", async () => {
  const tenant = await mailer();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  const output_schema = { type: 'object', properties: { category: { enum: ['refund', 'other'] } } };
  await tenant.put('/v1/workflows/triage', {
    nodes: [
      { id: 'sort', model: 'main', prompt: 'Sort it', output_schema },
      { id: 'words', model: 'main', prompt: 'Say it' },
      { id: 'count', tool: 'count', arguments: { shop: 'north' } },
    ],
  });
  const visit = await app.open(tenant, '/workflows/triage');
  const { page } = visit;
  visit.allowErrors(400);
  await nodeOn(page, 'count').click();
  await page.getByRole('switch', { name: 'Run only on a condition' }).click();
  await valueField(page, 'Value to check').fill('{nodes.words.category}');
  await nodeShows(page, 'count', 'Needs a fix');
  await press(page, 'Save');
  await page
    .getByRole('group', { name: 'Node count' })
    .getByRole('alert')
    .getByText(/output_schema/)
    .waitFor();

  await map(page, 'Value to check', 'nodes.sort.category');
  await page.getByLabel('Compared with').selectOption('other');
  await save(page, 2);
  expect((await tenant.get('/v1/workflows/triage')).nodes[2].when).toEqual({
    value: '{nodes.sort.category}',
    matches: { const: 'other' },
  });
});

test("positions are kept, two people's moves need no question, and their other edits are both kept", async () => {
  const tenant = await mailer();
  const stored = () => tenant.get('/v1/workflows/notify');
  const [one, two] = [
    await app.open(tenant, '/workflows/notify'),
    await app.open(tenant, '/workflows/notify'),
  ];
  two.allowErrors(412);
  await move(one.page, 'find', 'ArrowLeft');
  await move(one.page, 'Output', 'ArrowDown');
  await move(two.page, 'find', 'ArrowRight');
  await move(two.page, 'Input', 'ArrowUp');
  const [ofFind, ofOutput] = [await placeOf(two.page, 'find'), await placeOf(one.page, 'Output')];
  await save(one.page, 2);
  await save(two.page, 3);
  const moved = await stored();
  expect([moved.nodes[0].position, moved.output_position].map(transformOf)).toEqual([ofFind, ofOutput]);
  await one.page.reload();
  await until(
    'the kept position',
    async () => (await placeOf(one.page, 'Input')) === transformOf(moved.input_position),
  );

  await one.page.getByLabel('Description').fill('Tells the customer');
  await nodeOn(two.page, 'find').click();
  await valueField(two.page, 'shop').fill('south');
  await save(one.page, 4);
  await press(two.page, 'Save');
  await two.sees('Somebody else has changed notify');
  await submit(two.page, 'Save both');
  await two.sees('Version 5');
  expect(await stored()).toMatchObject({
    description: 'Tells the customer',
    nodes: [{ arguments: { shop: 'south' } }, {}],
  });

  const { page } = two;
  const canvas = page.getByRole('region', { name: 'Canvas' });
  await page
    .getByRole('button', { name: 'Add the tool end_call' })
    .dragTo(canvas, { targetPosition: { x: 130, y: 90 } });
  await save(page, 6);
  const [frame, dropped] = [(await canvas.boundingBox())!, (await nodeOn(page, 'end_call').boundingBox())!];
  expect(Math.abs(dropped.x + dropped.width / 2 - frame.x - 130)).toBeLessThan(3);
  expect(transformOf((await stored()).nodes[2].position)).toBe(await placeOf(page, 'end_call'));
  await press(page, 'Tidy up');
  await save(page, 7);
  expect(JSON.stringify(await stored())).not.toContain('position');
});

test('one action makes a tool of a workflow, and never replaces another tool', async () => {
  const tenant = await mailer();
  await tenant.put('/v1/workflows/count', { nodes: [{ id: 'a', tool: 'find' }] });
  const visit = await app.open(tenant, '/workflows/notify');
  const { page } = visit;
  await page.getByRole('button', { name: 'Use as a tool' }).dblclick();
  await page.waitForURL('**/tools/notify');
  await visit.sees(/^order$/);
  expect(await tenant.get('/v1/tools/notify')).toMatchObject({
    version: 1,
    target: { type: 'workflow', name: 'notify' },
  });
  await page.goBack();
  await follow(page, 'Open its tool');
  await page.waitForURL('**/tools/notify');

  await page.goto('/workflows/count');
  await press(page, 'Use as a tool');
  await press(page, 'Create the tool');
  await page.waitForURL('**/tools/count_2');
  expect(await tenant.get('/v1/tools/count')).toMatchObject({ version: 1, mode: 'mock' });
});

test('an agent becomes a tool that takes a task', async () => {
  const tenant = await app.toolbus.tenant();
  const options = { replies: [{ text: 'It ships today.' }] };
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo', options });
  await tenant.put('/v1/agents/desk', { model: 'main' });
  const visit = await app.open(tenant, '/agents/desk');
  await press(visit.page, 'Use as a tool');
  await visit.page.waitForURL('**/tools/desk');
  await visit.sees(/"required": \[\s*"task"/);
  const call = await tenant.post('/v1/calls', { tool: 'desk', arguments: { task: 'Where is my order?' } });
  expect([call.status, JSON.stringify(call.output)]).toEqual([
    'succeeded',
    expect.stringContaining('It ships today.'),
  ]);
});

test("prompts follow a transition's parameter, a state keeps its place, and a faulty name is not saved", async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/agents/desk', {
    model: 'main',
    starting_state: 'ask',
    states: [
      { name: 'ask', edges: [{ to: 'help', parameters: { order: text } }] },
      { name: 'help', prompt: 'Help with {vars.order}.' },
    ],
  });
  const visit = await app.open(tenant, '/agents/desk');
  const { page } = visit;
  await showTab(page, 'States and hand-offs');
  await move(page, 'ask', 'ArrowLeft');
  await press(page, 'Edit the transition to help');
  await rename(page, 'Name', 'number');

  await nodeOn(page, 'help').click();
  await valueField(page, 'Name').fill('not a name');
  await press(page, 'Save live');
  await visit.wasTold('Nothing was saved');
  expect((await tenant.get('/v1/agents/desk')).version).toBe(1);
  await rename(page, 'Name', 'assist');
  await save(page, 2, 'Save live');
  const { states } = await tenant.get('/v1/agents/desk');
  expect(states[1]).toEqual({ name: 'assist', prompt: 'Help with {vars.number}.' });
  expect(transformOf(states[0].position)).toBe(await placeOf(page, 'ask'));

  await nodeOn(page, 'ask').click();
  await press(page, 'Edit the transition to assist');
  await press(page, 'Remove number');
  await nodeShows(page, 'assist', 'Needs a fix');
  await nodeOn(page, 'assist').click();
  await visit.sees('reads {vars.number}, which no transition gives any more');
  await visit.inspectWithPhone('agent-states-marked');
});
