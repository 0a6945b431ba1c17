import type { Locator } from 'playwright-core';
import { fakeEndpoint, fakeModel, type TestTenant, until } from '#testing';
import { setUpConsole, type Visit } from './harness';
import { columnShows, fill, follow, press, submit } from './harness/controls';
import { using } from './harness/using';

const PLANS = { master: { call_prices: { custom_micros: 250_000 } } };
const app = setUpConsole({ env: { TOOLBUS_PLANS: JSON.stringify(PLANS) } });
const DAY_MS = 86_400_000;
const PRICE = { input_micros_per_million_tokens: 3e6, output_micros_per_million_tokens: 15e6 };
const BOOKING = {
  type: 'object',
  properties: { day: { type: 'string' }, seats: { type: 'integer' }, member: {}, branch: {} },
  required: ['day'],
};
const CALLS = {
  'Book Friday for two.': { name: 'book', arguments: { day: 'Friday', seats: 2 } },
  'Book Monday for <b>a few</b>.': { name: 'book', arguments: { day: 'Monday', seats: 'a few' } },
  'Book a table.': { name: 'book', arguments: {} },
  'Charge me.': { name: 'charge', arguments: {} },
  'Make something up.': { name: 'no_such_tool', arguments: {} },
};
const [GOOD, BAD_SEATS, NO_DAY, CHARGE, MADE_UP] = Object.keys(CALLS) as [string, ...string[]];

/** Two agents on two models, with 12 calls and 9 turns that have ended, and a call that has not. */
async function restaurant(): Promise<{ tenant: TestTenant; turns: any[] }> {
  const tenant = await app.toolbus.tenant();
  const answers = { '/charge': { drop: true }, '/menu': { status: 400 } };
  const shop = await using(fakeEndpoint(({ path }) => answers[path] ?? { body: { ok: true } }));
  const model = await using(
    fakeModel(({ messages }) => {
      const { role, content } = messages.at(-1);
      if (role === 'tool') return 'Done.';
      return CALLS[content] ? { calls: [CALLS[content]] } : { error: { status: 400, message: 'Refused' } };
    }),
  );
  const tool = (name: string, fields = {}) =>
    tenant.put(`/v1/tools/${name}`, {
      target: { type: 'webhook', url: `${shop.url}/${name}`, api_key: 'shop-key' },
      ...fields,
    });
  await tool('book', { parameters: BOOKING, inputs: { member: { visible: false, default: 'M-77' } } });
  await tool('charge');
  await tool('menu');
  await tool('refund', { approval: true });
  for (const name of ['large', 'small'])
    await tenant.put(`/v1/models/${name}`, { ...model.definition, price: PRICE });
  const pinned = { name: 'book', version: 1, inputs: { branch: { visible: false, default: 'B-9' } } };
  await tenant.put('/v1/agents/desk', { model: 'large', tools: [pinned, 'charge'] });
  await tenant.put('/v1/agents/phone', { model: 'small', tools: ['book'] });

  const turns: any[] = [];
  for (const [agent, inputs] of [
    ['desk', [GOOD, GOOD, BAD_SEATS, CHARGE, MADE_UP, 'Fail.']],
    ['phone', [GOOD, BAD_SEATS, NO_DAY]],
  ] as const) {
    for (const input of inputs) turns.push(await tenant.post('/v1/turns', { agent, input }));
  }
  for (const name of ['menu', 'menu', 'menu', 'refund']) await tenant.post('/v1/calls', { tool: name });
  await tenant.post('/v1/calls', { tool: 'book', arguments: { day: 'Sunday' } });
  await counted(tenant, 12, 9);
  return { tenant, turns };
}

const counted = (tenant: TestTenant, calls: number, turns: number, query = '') =>
  until(`${calls} calls and ${turns} turns in the insights`, async () => {
    const { totals } = await tenant.get(`/v1/insights${query}`);
    return totals.calls.count === calls && totals.turns.count === turns;
  });

const link = ({ page }: Visit, name: string | RegExp) => page.getByRole('link', { name, exact: true });
const card = ({ page }: Visit, name: string) => page.getByRole('region', { name, exact: true });
const pick = ({ page }: Visit, name: string) => page.getByRole('radio', { name, exact: true }).click();

async function groupsAre(visit: Visit, dimension: string, names: string[]): Promise<void> {
  const cells = visit.page.getByRole('table', { name: `By ${dimension}` }).locator('tbody td:first-child');
  await until(`the groups ${names}`, async () => `${await cells.allTextContents()}` === `${names}`);
}

async function listLength({ page }: Visit): Promise<number> {
  await page
    .getByRole('table', { name: /^(Calls|Turns)$/ })
    .or(page.getByText(/^No \w+ matches/))
    .waitFor();
  return page.locator('tbody tr').count();
}

/** Follows each link that states a count, and expects that many rows. Gives their names. */
async function followEveryCount(visit: Visit, within: Locator): Promise<string[]> {
  const links = within.getByRole('link', { name: /^(?!.*cost, ).*: \d+$/ });
  await links.first().waitFor();
  const names = await links.evaluateAll((all) => all.map((one) => one.getAttribute('aria-label')!));
  const followed: string[] = [];
  for (const name of names) {
    await within.getByRole('link', { name, exact: true }).click();
    followed.push(name.replace(/\d+$/, String(await listLength(visit))));
    await visit.page.goBack();
  }
  expect(followed).toEqual(names);
  return names;
}

test('every count of calls leads to that many, by pointer and by keyboard', async () => {
  const { tenant } = await restaurant();
  const visit = await app.open(tenant, '/insights');
  const { page } = visit;
  await link(visit, 'Tool cost, in all: 2.00').waitFor();
  await visit.inspectWithPhone('insights');
  expect(await followEveryCount(visit, page.getByRole('main'))).toEqual(
    expect.arrayContaining([
      'Calls, in all: 12',
      'Failed, in all: 7',
      'Unknown, in all: 1',
      'Succeeded: 4',
      'http_error: 3',
      'invalid_arguments: 3',
      'seats of book: 2',
      'day of book: 1',
      'Calls, book: 7',
      'Failed, book: 3',
      expect.stringMatching(/^Calls, \w{3} \d+: \d+$/),
    ]),
  );
  await link(visit, /^Median, book: /).click();
  expect(await listLength(visit)).toBe(7);
  await page.goBack();

  const { series } = await tenant.get('/v1/insights');
  const index = series.findIndex(({ calls }) => calls.outcomes.unknown);
  const { failed, unknown } = series[index].calls.outcomes;
  // A range of fixed days keeps the bar in its place at midnight.
  const start = Date.parse(series[index].start);
  const weekBefore = new Date(start - 7 * DAY_MS).toISOString().slice(0, 10);
  await page.goto(`/insights?from=${weekBefore}&to=${series[index].start.slice(0, 10)}`);
  for (const [key, count] of [
    ['Enter', failed ?? unknown],
    ['Shift+Enter', unknown],
  ]) {
    const chart = page.getByRole('application', { name: 'Failures by day' });
    await chart.getByRole('link').first().waitFor();
    await chart.focus();
    for (let day = 0; day < 7; day++) await page.keyboard.press('ArrowRight');
    await card(visit, 'Failures').getByText('Unknown: 1').waitFor();
    await page.keyboard.press(key);
    expect(await listLength(visit)).toBe(count);
    const bounds = ['from', 'to'].map((name) => Date.parse(new URL(page.url()).searchParams.get(name)!));
    expect(bounds).toEqual([start, start + DAY_MS]);
    await page.goBack();
  }

  await pick(visit, 'Table');
  await followEveryCount(visit, page.getByRole('table', { name: 'By day' }));
  await visit.inspect('insights-table');
});

test('a click on a bar outlasts a refresh that changes the figures', async () => {
  const { tenant } = await restaurant();
  // Fixed days, so that midnight changes nothing either.
  const [from, to] = [-7 * DAY_MS, DAY_MS].map((ms) => new Date(Date.now() + ms).toISOString().slice(0, 10));
  const visit = await app.open(tenant);
  const { page } = visit;
  await page.clock.install();
  await page.goto(`/insights?from=${from}&to=${to}`);
  await link(visit, /^Calls, \w{3} \d+: \d+$/)
    .first()
    .hover();
  await page.mouse.down();
  await tenant.put('/v1/tools/more', { mode: 'mock', mock: { output: {} } });
  await tenant.post('/v1/calls', { tool: 'more' });
  await until('the new total', async () => {
    await page.clock.fastForward(30_000);
    return link(visit, 'Calls, in all: 13').isVisible();
  });
  await page.mouse.up();
  expect(await listLength(visit)).toBeGreaterThan(0);
});

test('a group narrows the charts, and the address keeps the view', async () => {
  const { tenant } = await restaurant();
  const visit = await app.open(tenant, '/insights');
  const { page } = visit;
  await link(visit, 'book').click();
  await link(visit, 'Calls, in all: 7').waitFor();
  await link(visit, 'Calls, menu: 3').waitFor();
  await pick(visit, 'By agent');
  await groupsAre(visit, 'agent', ['desk', 'phone', 'No agent']);
  await page.getByLabel('Order').selectOption('Most failures first');
  await page.getByLabel('Range').selectOption('Last 24 hours');
  await page.reload();
  await groupsAre(visit, 'agent', ['phone', 'desk', 'No agent']);
  await page.getByRole('application', { name: 'Volume by hour' }).waitFor();
  await link(visit, 'No agent').click();
  await link(visit, 'Calls, in all: 1').waitFor();
  await visit.inspectWithPhone('insights-narrowed');
  expect(await followEveryCount(visit, page.getByRole('main'))).toContain('Calls, No agent: 1');

  await press(page, 'Clear filters');
  await link(visit, 'Calls, in all: 12').waitFor();
});

test('every count of turns leads to that many, and a turn to its place in its conversation', async () => {
  const { tenant, turns } = await restaurant();
  const visit = await app.open(tenant, '/insights?tool=book');
  const { page } = visit;
  await pick(visit, 'Turns');
  await link(visit, 'Turns, in all: 9').waitFor();
  await pick(visit, 'By model');
  await groupsAre(visit, 'model', ['large', 'small']);
  expect(await followEveryCount(visit, page.getByRole('main'))).toEqual(
    expect.arrayContaining(['Turns, small: 3', 'Failed, in all: 1', 'model_error: 1']),
  );
  await pick(visit, 'Model requests');
  await card(visit, 'Volume').getByText('17', { exact: true }).first().waitFor();
  expect(await card(visit, 'Volume').getByRole('link').count()).toBe(0);

  await pick(visit, 'Turns');
  await link(visit, 'model_error: 1').click();
  await visit.sees('Refused');
  await visit.inspectWithPhone('activity-turns');
  await press(page, 'Remove the filter: Error model_error');
  await visit.sees('9 turns');
  await page.getByLabel('Agent', { exact: true }).selectOption('phone');
  await columnShows(page, 1, ['phone', 'phone', 'phone']);
  await follow(page, 'phone');
  await card(visit, 'Turn 1').getByText(NO_DAY!).waitFor();

  const { conversation_id } = turns.at(-1);
  for (const input of [GOOD, GOOD, GOOD]) await tenant.post('/v1/turns', { conversation_id, input });
  await page.goto('/activity/turns');
  await follow(page, 'phone');
  await until('the turn to be scrolled to', async () => {
    const box = await card(visit, 'Turn 4').boundingBox();
    return box!.y < page.viewportSize()!.height;
  });
});

test("Activity's filters can be typed, seen and removed, also faulty ones", async () => {
  const { tenant } = await restaurant();
  const visit = await app.open(tenant, '/activity');
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  await press(page, 'More filters');
  await fill(dialog, 'Model', 'small');
  await fill(dialog, 'Error code', 'Not a code');
  await fill(dialog, 'Refused parameter', 'seats');
  await fill(dialog, 'From (UTC)', '2020-02-03T04:05');
  await fill(dialog, 'Before (UTC)', '2020-01-01T00:00');
  await press(dialog, 'Apply');
  await visit.sees('Must be a code such as timeout.');
  await visit.sees('Must be after the start.');
  await visit.inspect('activity-filters');
  await fill(dialog, 'Error code', 'invalid_arguments');
  await fill(dialog, 'Before (UTC)', '2020-03-01T00:00');
  await submit(page, 'Apply');
  await visit.sees('No call matches');
  await page.getByRole('button', { name: /Before Mar 1, 2020.*00:00 UTC/ }).click();
  await visit.sees(/^1 call$/);
  await visit.inspectWithPhone('activity-filtered');
  await press(page, 'Remove the filter: Model small');
  await visit.sees('2 calls');
  await press(page, 'Remove the filter: Refused parameter seats');
  await visit.sees('3 calls');

  await page.goto('/activity?without=agent');
  await visit.sees('5 calls');
  await page.getByLabel('Agent', { exact: true }).selectOption('phone');
  await visit.sees('3 calls');

  visit.allowErrors(400);
  await page.goto('/activity?from=yesterday');
  await visit.sees('This could not be loaded');
  await press(page, 'Remove the filter: From yesterday');
  await link(visit, 'refund').waitFor();
  await page.goto('/insights?from=2020-02-02&to=2020-01-01');
  await visit.sees('must be after from');
  await fill(page, 'Last day', '2020-02-03');
  await visit.sees('No calls in this range');
  await visit.inspectWithPhone('insights-empty');
  await press(page, 'Last 90 days');
  await link(visit, 'Calls, in all: 12').waitFor();
});

test('a refused parameter leads to its call, which is corrected into an example', async () => {
  const { tenant } = await restaurant();
  const visit = await app.open(tenant, '/insights?agent=desk');
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  await link(visit, 'seats of book: 1').click();
  await listLength(visit);
  await follow(page, 'book');
  await visit.sees('M-77');
  await visit.sees('B-9');
  await press(page, 'Add as example');
  const editor = dialog.getByRole('textbox', { name: 'Arguments' });
  expect(await dialog.getByLabel('The user says').inputValue()).toBe(BAD_SEATS);
  expect(JSON.parse(await editor.innerText())).toEqual({ day: 'Monday', seats: 'a few' });
  await visit.sees('desk pins version 1 of this tool');
  expect(await dialog.innerText()).not.toContain('phone');

  visit.allowErrors(400);
  await press(dialog, 'Add example');
  await dialog.getByRole('alert').getByText('seats must be').waitFor();
  expect(await page.locator(':focus').innerText()).toContain('a few');
  await visit.inspectWithPhone('activity-example');
  const { name, version, created_at, created_by, ...before } = await tenant.get('/v1/tools/book');
  await tenant.put('/v1/tools/book', { ...before, description: 'Saved meanwhile' });
  await editor.fill('{"day": "Monday", "seats": 3}');
  await submit(page, 'Add example');
  expect(await tenant.get('/v1/tools/book')).toMatchObject({
    ...before,
    version: 3,
    description: 'Saved meanwhile',
    examples: [{ input: BAD_SEATS, arguments: { day: 'Monday', seats: 3 } }],
  });

  // No model made these calls, so no message has their arguments. Only the last can hold no hidden value.
  await tenant.put('/v1/workflows/plan', {
    nodes: [{ id: 'book', tool: 'book', arguments: { day: 'Tuesday', branch: '{input.branch}' } }],
  });
  await tenant.put('/v1/tools/plan', {
    target: { type: 'workflow', name: 'plan' },
    parameters: { type: 'object', properties: { branch: {} } },
    inputs: { branch: { visible: false, default: 'B-1' } },
  });
  await tenant.post('/v1/calls', { tool: 'plan' });
  const inputs = { day: { default: 'Thursday' }, branch: { visible: false, default: 'B-2' } };
  await tenant.put('/v1/agents/opener', { model: 'large', on_start: [{ name: 'book', inputs }] });
  await tenant.post('/v1/turns', { agent: 'opener', input: 'Fail.' });
  await tenant.put('/v1/agents/opener', { model: 'large' });
  for (const [day, prefilled] of Object.entries({ Tuesday: {}, Thursday: {}, Sunday: { day: 'Sunday' } })) {
    await page.goto('/activity?tool=book');
    await follow(page.getByRole('row', { name: day }), 'book');
    await press(page, 'Add as example');
    expect(JSON.parse(await editor.innerText())).toEqual(prefilled);
  }

  const reader = await tenant.post('/v1/keys', { scopes: ['read'] });
  const onlooker = await app.open(reader.api_key, new URL(page.url()).pathname);
  await onlooker.sees('Sunday');
  expect(await onlooker.page.getByRole('button', { name: /example|test/ }).count()).toBe(0);
});

test("a suite's work is left out until it is asked for, and is then marked", async () => {
  const { tenant, turns } = await restaurant();
  const booking = { name: 'booking', turns: [{ input: GOOD }], results: [{ tool: 'book', output: {} }] };
  await tenant.put('/v1/suites/bookings', { agent: 'desk', cases: [booking] });
  await tenant.post('/v1/suite-runs', { suite: 'bookings' });
  await counted(tenant, 13, 10, '?include_tests=true');
  const visit = await app.open(tenant, '/insights');
  const { page } = visit;
  const marked = page.getByRole('row').getByText('Test', { exact: true });
  const includeTests = () => page.getByRole('switch', { name: 'Include tests' }).click();
  await link(visit, 'Calls, in all: 12').waitFor();
  await includeTests();
  await link(visit, 'Calls, in all: 13').click();
  expect([await listLength(visit), await marked.count()]).toEqual([13, 1]);
  await visit.inspect('activity-tests');
  await includeTests();
  await visit.sees('12 calls');
  expect(await marked.count()).toBe(0);
  for (const tab of ['Turns', 'Conversations']) {
    await follow(page, tab);
    await page.getByRole('table', { name: tab }).waitFor();
    expect(await marked.count()).toBe(0);
    await includeTests();
    await marked.waitFor();
  }

  await page.goto(`/activity/calls/${turns[1].calls[0].id}`);
  await press(page, 'Save as test');
  await page.getByRole('dialog').waitFor();
});

test('the one that fails is found among 1,000 tools', async () => {
  const TOOLS = 1000;
  const tenant = await app.toolbus.tenant();
  const shelves = await using(
    fakeEndpoint(({ path }) => ({ status: path === '/999' ? 400 : 200, body: {} })),
  );
  const numbers = Array.from({ length: TOOLS }, (_, number) => number);
  const paths = numbers.map((number) => [
    `/${number}`,
    { get: { operationId: `shelf_${number}`, responses: { 200: { description: 'OK' } } } },
  ]);
  const info = { title: 'Shelves', version: '1' };
  await tenant.post('/v1/imports/openapi', {
    name: 'shelves',
    prefix: '',
    document: { openapi: '3.0.3', info, servers: [{ url: shelves.url }], paths: Object.fromEntries(paths) },
  });
  while (numbers.length > 0)
    await Promise.all(
      numbers.splice(0, 20).map((number) => tenant.post('/v1/calls', { tool: `shelf_${number}` })),
    );
  await counted(tenant, TOOLS, 0);

  const visit = await app.open(tenant, '/insights');
  const { page } = visit;
  const rows = card(visit, 'Calls by tool').locator('tbody tr');
  await visit.sees('The first 100 tools.');
  expect(await rows.count()).toBe(100);
  await press(page, 'Load more');
  await visit.sees('The first 200 tools.');
  await page.getByLabel('Order').selectOption('Most failures first');
  await rows.first().getByRole('link', { name: 'Failed, shelf_999: 1' }).click();
  expect(await listLength(visit)).toBe(1);
  await page.goBack();
  await page.getByLabel('Tool', { exact: true }).selectOption('Find one…');
  await fill(page.getByRole('dialog'), 'Search', 'shelf_777');
  await page.getByRole('dialog').getByText('shelf_777').click();
  await link(visit, 'Calls, in all: 1').waitFor();
});
