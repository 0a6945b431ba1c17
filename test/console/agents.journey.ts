import type { Page } from 'playwright-core';
import { parseJson, stringifyJson } from '#json';
import { until } from '#testing';
import { setUpConsole } from './harness';
import { drawArrow, nodeOn } from './harness/canvas';

const app = setUpConsole();
const MARKUP = '<img src=x onerror="alert(1)">';
const text = { param_type: 'string', required: true };
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

async function shop() {
  const tenant = await app.toolbus.tenant();
  const mocked = { mode: 'mock', mock: { output: {} } };
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/tools/find_order', {
    ...mocked,
    description: 'Look an order up',
    parameters: { number: text, shop: text },
  });
  await tenant.put('/v1/tools/refund', { ...mocked, description: 'Pay back' });
  await tenant.put('/v1/tools/refund', { ...mocked, description: `Pay back ${MARKUP}` });
  await tenant.put('/v1/agents/billing', { model: 'main', description: 'Answers questions about invoices' });
  return tenant;
}

async function save(page: Page, version: number) {
  await button(page, 'Save live').click();
  await page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
}

test('a new agent gets its tools by @ and from the list, with settings for each', async () => {
  const tenant = await shop();
  const visit = await app.open(tenant, '/agents?new');
  const { page } = visit;
  await page.getByLabel('Name').fill('billing');
  await button(page, 'Continue').click();
  await visit.sees('This name is taken');
  await page.getByLabel('Name').fill('support');
  await page.keyboard.press('Enter');

  await page.getByRole('textbox', { name: 'Prompt' }).fill('Look orders up with ');
  await page.keyboard.type('@find');
  await page.getByRole('option', { name: /find_order/, selected: true }).waitFor();
  await visit.screenshot('agent-mention');
  await page.keyboard.press('Enter');
  await button(page, 'Copy the name find_order').click();
  await until(
    'the copied name',
    async () => (await page.evaluate(() => navigator.clipboard.readText())) === 'find_order',
  );

  await button(page, 'Add tool').click();
  await page.getByLabel('Search').fill('pay');
  await page.keyboard.press('Enter');
  await visit.sees(MARKUP);
  await button(page, 'Settings of refund').click();
  await page.getByLabel('Version').selectOption('1');
  await page.getByLabel('Needs approval').selectOption('Always');
  await button(page, 'Apply').click();
  await button(page, 'Settings of find_order').click();
  await page.getByRole('textbox', { name: 'Default of shop' }).fill('12');
  await page.getByRole('switch', { name: 'The model sees shop' }).click();
  await visit.inspect('agent-tool-settings');
  await button(page, 'Apply').click();
  await visit.sees('Version 1 of 2');
  await visit.sees(/^Pay back$/);
  await save(page, 1);
  await visit.inspect('agent');
  const lookup = { name: 'find_order', inputs: { shop: { default: '12', visible: false } } };
  expect(await tenant.get('/v1/agents/support')).toMatchObject({
    model: 'main',
    prompt: 'Look orders up with @find_order ',
    tools: [lookup, { name: 'refund', version: 1, approval: true }],
  });

  await button(page, 'Update all').click();
  await visit.wasTold('Updated 1 pin');
  await button(page, 'Remove all').click();
  await visit.sees('No tools yet');
  await button(page, 'Undo').click();
  await button(page, 'Remove find_order').click();
  await save(page, 2);
  expect((await tenant.get('/v1/agents/support')).tools).toEqual([
    { name: 'refund', version: 2, approval: true },
  ]);

  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Versions' }).click();
  await button(page, 'Load version 1').click();
  await button(page, 'Try as draft').click();
  await page.waitForURL(/\/playground/);
  expect(await tenant.get('/v1/agents/support/versions/3')).toMatchObject({
    draft: true,
    tools: [lookup, { version: 1 }],
  });

  await page.goto('/agents');
  await visit.sees('Answers questions about invoices');
  await visit.inspect('agents');
  await page.getByRole('link', { name: 'support' }).click();
  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await button(page, 'Delete agent').click();
  await visit.wasTold('Agent deleted');
  expect((await tenant.send('GET', '/v1/agents/support')).status).toBe(404);
});

test('states and hand-offs are drawn with the mouse or the keyboard', async () => {
  const tenant = await shop();
  await tenant.put('/v1/agents/support', { model: 'main' });
  const visit = await app.open(tenant, '/agents/support');
  const { page } = visit;
  const rename = async (name: string) => {
    await page.getByLabel('Name', { exact: true }).fill(name);
    await page.keyboard.press('Enter');
  };
  await page.getByRole('tab', { name: 'States and hand-offs' }).click();
  for (const name of ['identify', 'help', 'spare']) {
    await button(page, 'Add state').click();
    await rename(name);
  }
  await nodeOn(page, 'spare').getByText('No way in').waitFor();
  await nodeOn(page, 'spare').press('Delete');
  await visit.sees('Removed the state spare');
  await page.getByRole('region', { name: 'States and hand-offs' }).and(page.locator(':focus')).waitFor();

  await drawArrow(page, 'identify', 'help');
  await page.getByLabel('When to move').fill('The order is found');
  await button(page, 'Add parameter').click();
  await rename('order');

  await nodeOn(page, 'help').press('Enter');
  await page.getByRole('textbox', { name: 'Prompt of this state' }).fill('Help with {vars.order}, using ');
  await page.keyboard.type('@ref');
  await page.getByRole('option', { name: /refund/, selected: true }).waitFor();
  await page.keyboard.press('Enter');
  await button(page, 'Add transition').press('Enter');
  await page.getByRole('menuitem', { name: 'identify' }).press('Enter');
  await page.getByLabel('When to move').fill('Another order');
  await button(page, 'Add hand-off').click();
  await page.getByRole('button', { name: /billing/ }).click();
  await nodeOn(page, 'identify').press('Enter');
  await rename('ask');
  await save(page, 2);
  await nodeOn(page, 'help').click();
  await visit.inspect('agent-states');

  const parameters = { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] };
  const { starting_state, states, handoffs } = await tenant.get('/v1/agents/support');
  expect({ starting_state, states, handoffs }).toEqual({
    starting_state: 'ask',
    handoffs: ['billing'],
    states: [
      { name: 'ask', edges: [{ to: 'help', description: 'The order is found', parameters }] },
      {
        name: 'help',
        prompt: 'Help with {vars.order}, using @refund ',
        tools: ['refund'],
        edges: [{ to: 'ask', description: 'Another order' }],
      },
    ],
  });
});

test('a dialog that closes gives the focus back, unless it has moved on', async () => {
  const { page } = await app.open(await shop(), '/agents/billing');
  const focused = page.locator(':focus');
  await button(page, 'Add tool').click();
  await page.getByLabel('Search').press('Escape');
  await button(page, 'Add tool').and(focused).waitFor();

  await button(page, 'Add tool').click();
  await button(page, 'Close').evaluate(async (close: HTMLElement) => {
    close.click();
    // React has removed the dialog by now, and the timer that returns the focus is yet to fire.
    await Promise.resolve();
    document.querySelector<HTMLElement>('[aria-label="Prompt"]')!.focus();
    await new Promise((resolve) => setTimeout(resolve));
  });
  expect(await focused.getAttribute('aria-label')).toBe('Prompt');
});

test('an edit outlasts a refused save and a reload, and changes nothing else', async () => {
  const tenant = await shop();
  const entry = {
    name: 'find_order',
    approval: { when: { required: ['number'] }, timeout_ms: 5000 },
    speech: { during: { prompt: 'Say that you are looking' }, after: false },
    outputs: { hidden: ['price'], max_chars: 90 },
  };
  const before = await tenant.put('/v1/agents/support', {
    model: 'main',
    prompt: MARKUP,
    variables: parseJson('{"shop":"12","10":7300000000000000123}'),
    time_zone: 'Europe/Oslo',
    tools: [entry],
    on_start: ['refund'],
    handoffs: ['absent'],
  });
  const visit = await app.open(tenant, '/agents/support');
  const { page } = visit;
  visit.allowErrors(400);
  await button(page, 'Settings of find_order').click();
  await button(page, 'Apply').click();
  await page.getByRole('tab', { name: 'Opening and settings' }).click();
  await page.getByRole('textbox', { name: 'Greeting' }).fill('Hello from {vars.shop}');
  await page.getByLabel('Most model replies').fill('999');
  await button(page, 'Save live').click();
  await visit.sees('Most model replies in a turn must be at most 200.');
  await visit.inspect('agent-opening');

  await page.reload();
  await visit.sees('Your unsaved edits were restored');
  await page.getByRole('tab', { name: 'Opening and settings' }).click();
  await page.getByLabel('Most model replies').fill('');
  await save(page, 2);
  const { greeting, ...after } = await tenant.get('/v1/agents/support');
  expect(greeting).toBe('Hello from {vars.shop}');
  expect(stringifyJson({ ...after, version: 1, created_at: before.created_at })).toBe(stringifyJson(before));

  const { api_key } = await tenant.post('/v1/keys', { scopes: ['read'] });
  const reader = await app.open(api_key, '/agents/support');
  await reader.sees(MARKUP);
  expect(await reader.page.getByRole('textbox', { name: 'Prompt' }).getAttribute('aria-readonly')).toBe(
    'true',
  );
  expect(await reader.page.getByRole('button', { name: /^(Save.*|Try it|Add tool|Remove.*)$/ }).count()).toBe(
    0,
  );
});

test('what was saved stays in the editor when the list cannot be read again', async () => {
  const tenant = await shop();
  const visit = await app.open(tenant, '/agents/billing');
  const prompt = visit.page.getByRole('textbox', { name: 'Prompt' });
  await prompt.fill('Be brief.');
  visit.allowErrors(/ERR_FAILED/);
  await visit.page.route(
    ({ pathname }) => pathname === '/v1/agents',
    (route) => route.abort(),
  );
  await save(visit.page, 2);
  expect(await prompt.innerText()).toBe('Be brief.');
});

test('links open an agent and a tool that are named "new"', async () => {
  const tenant = await shop();
  await tenant.put('/v1/tools/new', { mode: 'mock', mock: { output: {} } });
  await tenant.put('/v1/agents/new', { model: 'main', tools: ['new'] });
  const { page } = await app.open(tenant, '/agents');
  await page.getByRole('link', { name: 'new', exact: true }).click();
  await page.getByRole('textbox', { name: 'Prompt' }).waitFor();
  await page.getByRole('link', { name: 'new', exact: true }).click();
  await page.getByRole('tab', { name: 'Versions' }).waitFor();
  expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe('new');
});
