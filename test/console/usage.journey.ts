import { readFile } from 'node:fs/promises';
import { connectBus } from '#bus';
import { CallRequested } from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { fakeEndpoint, fakeModel, until } from '#testing';
import { setUpConsole } from './harness';
import { using } from './harness/using';

const PLANS = {
  starter: { custom_tools: 3, limits: { tool_calls_per_month: 1000 } },
  master: { monthly_fee_micros: 49_000_000, call_prices: { custom_micros: 250_000 } },
};
const app = setUpConsole({ env: { TOOLBUS_PLANS: JSON.stringify(PLANS) } });

const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
const shows = (page, role, name, text) =>
  page.getByRole(role, { name, exact: true }).filter({ hasText: text }).waitFor();
const openAsOperator = (path) => app.open(app.toolbus.env.TOOLBUS_ADMIN_KEY, path);

const FIRST_TEST_MS = 300_000;
const monthIn = (ms: number) => new Date(Date.now() + ms).getUTCMonth();
// The first test reads what it has used as this month's, so it must not run across the end of one.
beforeAll(
  () => until('the new month', () => monthIn(0) === monthIn(FIRST_TEST_MS), 2 * FIRST_TEST_MS),
  2 * FIRST_TEST_MS,
);

test('usage is charted against the limits, and the statement is downloaded', async () => {
  const webhook = await fakeEndpoint({ body: { ok: true } });
  const model = await fakeModel([{ calls: [{ name: 'book', arguments: {} }] }, 'Booked.']);
  const tenant = await app.toolbus.tenant({
    limits: { tool_calls_per_month: 4, spend_micros_per_month: 5e6 },
  });
  try {
    const price = { input_micros_per_million_tokens: 3e6, output_micros_per_million_tokens: 15e6 };
    await tenant.put('/v1/models/main', { ...model.definition, price });
    for (const tool of ['book', 'find'])
      await tenant.put(`/v1/tools/${tool}`, { mode: 'live', target: { type: 'webhook', url: webhook.url } });
    await tenant.put('/v1/agents/desk', { model: 'main', prompt: 'Help.', tools: ['book'] });
    await tenant.post('/v1/turns', { agent: 'desk', input: 'Book it.' });
    for (let call = 0; call < 2; call++) await tenant.post('/v1/calls', { tool: 'find', arguments: {} });
  } finally {
    await Promise.all([webhook.stop(), model.stop()]);
  }
  const { month } = await until('the usage', async () => {
    const usage = await tenant.get('/v1/usage');
    return usage.tool_calls === 3 && usage.model_calls === 2 && usage;
  });

  const visit = await app.open(tenant, '/usage');
  const { page } = visit;
  await shows(page, 'group', 'Tool calls', /3of 4/);
  await shows(page, 'region', 'Running total', 'Limit 4');
  await shows(page, 'region', 'By tool', /find2book1/);
  await shows(page, 'region', 'By agent', /No agent2desk1/);
  await visit.inspect('usage');
  await page.getByRole('radio', { name: 'Tokens' }).click();
  await shows(page, 'region', 'By model', /main30/);
  await page.getByRole('radio', { name: 'Spend' }).click();
  await shows(page, 'region', 'Running total', 'Limit 5.00');
  await visit.screenshot('usage-spend');

  const operator = await openAsOperator(`/tenants/${tenant.id}`);
  await shows(operator.page, 'region', 'Running total', 'Limit 4');
  await shows(operator.page, 'region', 'By tool', /find2book1/);

  await page.getByRole('radio', { name: 'Statement' }).click();
  await shows(page, 'group', 'Calls and tokens', '0.75021');
  await visit.inspect('usage-statement');
  for (const [format, suffix] of [
    ['CSV', '/csv'],
    ['JSON', ''],
  ] as const) {
    const [file] = await Promise.all([page.waitForEvent('download'), press(page, `Download ${format}`)]);
    const headers = { authorization: `Bearer ${tenant.apiKey}` };
    const served = await fetch(`${app.toolbus.url}/v1/statements/${month}${suffix}`, { headers });
    expect(file.suggestedFilename()).toBe(`statement-${month}-${tenant.id}.${format.toLowerCase()}`);
    expect(await readFile(await file.path())).toEqual(Buffer.from(await served.arrayBuffer()));
  }
});

test("an earlier month is shown day by day, with exact sums and without today's limits", async () => {
  const tenant = await app.toolbus.tenant({ limits: { tokens_per_month: 0 } });
  await app.toolbus.sql(`UPDATE registry.tenants SET created_at = '2024-02-01T12:00Z' WHERE id = $1`, [
    tenant.id,
  ]);
  await app.toolbus.sql(
    `INSERT INTO billing.daily_totals
     SELECT $1, date '2024-01-31' + n, 'a', 'desk', NULL, 'main', 0, n, 0, n * 1000, n * 300, 0, 400000000000001
     FROM generate_series(1, 29) n`,
    [tenant.id],
  );
  const visit = await app.open(tenant, '/usage?view=tokens');
  const { page } = visit;
  await visit.sees('The limit on tokens is used up.');
  await visit.sees(/No tokens in/);
  await page.getByLabel('Month').selectOption('2024-02');
  await shows(page, 'group', 'Tokens', /^Tokens565,500$/);
  const chart = page.getByRole('application', { name: 'Tokens by day' });
  await chart.locator('.recharts-bar-rectangle path').first().waitFor({ state: 'attached' });
  await chart.focus();
  await shows(page, 'region', 'By day', /Feb 1Input: 1,000/);
  await page.keyboard.press('ArrowRight');
  await shows(page, 'region', 'By day', /Feb 2Input: 2,000Output: 600/);
  await visit.inspect('usage-month');
  await page.getByRole('radio', { name: 'Statement' }).click();
  await shows(page, 'group', 'Total', '11,600,000,000.000029');
});

test('the operator creates a tenant, reads its usage, and changes its plan and limits', async () => {
  const name = 'Oak <b>Dental</b>';
  const visit = await openAsOperator('/tenants');
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  await press(page, 'Create tenant');
  await dialog.getByLabel('Name').fill(name);
  await dialog.getByLabel('Spend a month').fill('ten');
  await press(dialog, 'Create tenant');
  await visit.sees('Enter an amount such as 2.50');
  await visit.inspect('tenants-create');
  await dialog.getByLabel('Spend a month').fill('12.50');
  await press(dialog, 'Create tenant');
  const client = app.toolbus.client(await page.getByRole('group', { name: 'API key' }).innerText());
  const link = await page.getByRole('group', { name: 'Sign-in link' }).innerText();
  await visit.inspect('tenants-created');
  await press(dialog, 'Done');
  await (await app.open(undefined, link)).sees(name);
  expect((await client.get('/v1/account')).limits).toEqual({
    tool_calls_per_month: 1000,
    spend_micros_per_month: 12_500_000,
  });
  await visit.inspect('tenants');

  await page.getByLabel('Find a tenant').fill('no such');
  await visit.sees('No tenant matches');
  await page.getByLabel('Find a tenant').fill('OAK');
  await page.getByRole('link', { name }).click();
  await shows(page, 'group', 'Tool calls', 'of 1,000');
  await visit.inspect('tenant');
  await press(page, 'Edit plan and limits');
  await dialog.getByLabel('Plan').selectOption('master');
  await dialog.getByLabel('Tokens a month').fill('2,000,000');
  // A colleague's change to a field that is left alone here must stay.
  const { id } = (await client.get('/v1/account')).tenant;
  await app.toolbus.operator.patch(`/v1/tenants/${id}`, { name: 'Oak Dental' });
  await press(dialog, 'Save tenant');
  await dialog.waitFor({ state: 'detached' });
  await shows(page, 'group', 'Tokens', 'of 2,000,000');
  const { tenant, limits } = await client.get('/v1/account');
  expect([tenant.name, tenant.plan, limits]).toEqual([
    'Oak Dental',
    'master',
    { tokens_per_month: 2e6, spend_micros_per_month: 12_500_000 },
  ]);
  await page.getByRole('radio', { name: 'Statement' }).click();
  await shows(page, 'table', 'Fees', /master.*49\.00/);

  visit.allowErrors(400);
  await press(page, 'Edit plan and limits');
  await dialog.getByLabel('Spend a month').fill('');
  await dialog.getByLabel('Stripe customer').fill('not a customer');
  await press(dialog, 'Save tenant');
  await dialog.getByLabel('Stripe customer').and(page.locator('[aria-invalid]')).waitFor();
  for (const customer of ['cus_Oak1', undefined]) {
    await dialog.getByLabel('Stripe customer').fill(customer ?? '');
    await press(dialog, 'Save tenant');
    await dialog.waitFor({ state: 'detached' });
    const saved = await app.toolbus.operator.get(`/v1/tenants/${tenant.id}`);
    expect([saved.stripe_customer_id, saved.limits]).toEqual([customer, { tokens_per_month: 2e6 }]);
    await press(page, 'Edit plan and limits');
  }

  await page.goto('/tenants/plans');
  await shows(page, 'table', 'Plans', /master49\.000\.25/);
  await visit.inspect('plans');
});

test('a spend limit is shown as it was typed, and the open page follows when it is raised', async () => {
  const tenant = await app.toolbus.tenant({ limits: { spend_micros_per_month: 252_000 } });
  const webhook = await using(fakeEndpoint({ body: {} }));
  await tenant.put('/v1/tools/book', { target: { type: 'webhook', url: webhook.url } });
  await tenant.post('/v1/calls', { tool: 'book' });
  const visit = await app.open(tenant, '/usage');
  await shows(visit.page, 'group', 'Spend', /^Spend0\.25of 0\.252$/);

  const limit = (spend_micros_per_month: number) =>
    app.toolbus.operator.patch(`/v1/tenants/${tenant.id}`, { limits: { spend_micros_per_month } });
  const usedUp = visit.page.getByText('The limit on spend is used up.');
  await limit(250_000);
  await usedUp.waitFor();
  await limit(1_000_000);
  await shows(visit.page, 'group', 'Spend', 'of 1.00');
  await usedUp.waitFor({ state: 'detached' });
});

test('the operator sends a dead letter again, then discards it', async () => {
  const { operator, natsUrl } = app.toolbus;
  const letterAfter = (id) =>
    until('a dead letter', async () =>
      (await operator.get('/v1/dead-letters')).data.find((one) => one.id > id),
    );
  const connection = await connectBus({
    natsUrl,
    service: 'orchestrator',
    log: createLog('silent'),
    tracing: new Tracing(),
    config: { natsReplicas: 1 },
  });
  await connection.bus.publish(CallRequested, { not: 'an order' } as never).finally(() => connection.close());
  const first = await letterAfter(0);

  const visit = await openAsOperator('/tenants/dead-letters');
  const { page } = visit;
  await visit.sees(CallRequested.subject);
  await visit.inspect('dead-letters');
  await press(page, 'Send again');
  await visit.wasTold('Sent again');
  await letterAfter(first.id);
  await page.reload();
  await press(page, 'Discard');
  await press(page, 'Discard message');
  await visit.sees('No dead letters');
  expect((await operator.get('/v1/dead-letters')).data).toEqual([]);
});
