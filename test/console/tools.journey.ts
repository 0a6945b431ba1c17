import type { Page } from 'playwright-core';
import { parseJson, stringifyJson } from '#json';
import { fakeDify, fakeEndpoint, fakeModel, until } from '#testing';
import { setUpConsole } from './harness';
import { using } from './harness/using';

const app = setUpConsole();
function controlsOf(page: Page) {
  const named = (role, name: string) => page.getByRole(role, { name, exact: true });
  return {
    named,
    press: (name: string, role = 'button') => named(role, name).last().click(),
    fill: (name: string, text: string) => named('textbox', name).last().fill(text),
    /** Waits until the group's text matches, and gives it. */
    async shown(name: string, text: string | RegExp) {
      const group = named('group', name).filter({ hasText: text });
      return group.innerText();
    },
  };
}

const MARKUP = '<img src=x onerror="window.ran=1">';
const string = { type: 'string' };

test('a newcomer builds a tool in three steps, loses nothing to a refusal, and lands in the playground', async () => {
  const shop = await using(fakeEndpoint({ body: { status: 'shipped' } }));
  const tenant = await app.toolbus.tenant({ plan: 'starter' });
  const visit = await app.open(tenant, '/tools');
  const { page } = visit;
  const { named, press, fill, shown } = controlsOf(page);
  await visit.sees('0 of 3 custom tools');
  await visit.inspect('tools-empty');
  await press('Create a tool', 'link');

  await fill('Name', 'get order');
  await fill('Description', `Finds an order ${MARKUP}`);
  await press('Add parameter');
  await page.keyboard.type('number');
  await fill('Description of parameter 1', 'As on the receipt');
  await shown('The tool as the model sees it', 'As on the receipt');
  await visit.inspect('tool-parameters');

  await press('JSON Schema', 'radio');
  const schema = (pattern: string) => ({ type: 'object', properties: { number: { ...string, pattern } } });
  await fill('Schema of the parameters', '{"type": object}');
  await page.locator('.cm-lintRange-error, .cm-lintPoint-error').first().waitFor({ state: 'attached' });
  expect(await named('radio', 'Fields').isDisabled()).toBe(true);
  await fill('Schema of the parameters', stringifyJson(schema('('), 2));
  await visit.sees('is not a regular expression');
  await page.locator('.cm-lintRange-error', { hasText: /^"\("$/ }).waitFor();
  await visit.screenshot('tool-schema-error');
  await fill('Schema of the parameters', stringifyJson(schema('^A'), 2));

  await press('Next: calling');
  await fill('URL', 'ftp://shop');
  await fill('API key', 'shop-key');
  await press('Next: result');
  await fill('Sample reply', '"On its way"');
  await shown('The model is told', 'On its way');
  expect(await named('group', 'The user sees').count()).toBe(0);
  await press('Direct', 'radio');
  expect(await shown('The user sees', 'way')).toBe('On its way');
  await press('Template', 'radio');
  // Typing over a highlighted bracket must not breach the content security policy.
  await fill('Sample reply', '{}');
  await page.locator('.cm-matchingBracket').first().waitFor();
  await fill('Sample reply', stringifyJson({ status: MARKUP }));
  await fill('Template text', '**Order:** ');
  await press('{status}');
  expect(await shown('The user sees', 'onerror')).toBe(`Order: ${MARKUP}`);
  await visit.inspect('tool-result');

  visit.allowErrors(400);
  await press('Save and try it');
  await named('textbox', 'URL').and(page.locator('[aria-invalid]')).waitFor();
  await page.reload();
  await visit.sees('Your unsaved edits were restored');
  await press('Next: calling');
  await fill('URL', ` ${shop.url}/orders/{input.number} `);
  await page.getByLabel('Method').selectOption('GET');
  await visit.inspect('tool-calling');
  await press('Save and try it');
  await page.waitForURL('/playground?tool=get_order');

  const call = await tenant.post('/v1/calls', { tool: 'get_order', arguments: { number: 'A1' } });
  expect(call.text).toBe('**Order:** shipped');
  expect(shop.requests).toMatchObject([
    { method: 'GET', url: '/orders/A1', headers: { authorization: 'Bearer shop-key' } },
  ]);
  expect(await page.evaluate('window.ran')).toBeUndefined();
  expect(await page.evaluate(() => Object.values(localStorage).join())).not.toContain('shop-key');
});

test('a model drafts a mock tool from words, which cannot take the name of another', async () => {
  const drafted = {
    name: 'get_stock',
    description: 'Stock of an item',
    parameters: { type: 'object', properties: { sku: string }, required: ['sku'] },
  };
  const model = await using(fakeModel([stringifyJson({ ...drafted, mock_output: { count: 3 } })]));
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/get_stock', { mode: 'dry_run' });
  const visit = await app.open(tenant, '/tools/new');
  const { named, press, fill, shown } = controlsOf(visit.page);

  await press('Describe it in words');
  await fill('What should the tool do?', 'Look up stock');
  await press('Add a model');
  await visit.page.getByLabel('Provider').selectOption('OpenAI-compatible');
  await fill('Model ID', 'small');
  await fill('Base URL', model.url);
  await press('Save model');
  await named('combobox', 'Model').filter({ hasText: 'small' }).waitFor();
  await visit.inspect('tool-describe');
  await press('Draft the tool');
  await shown('The tool as the model sees it', 'sku');
  await press('Next: calling');
  await press('Mock', 'radio');
  visit.allowErrors(412);
  await press('Save');
  await visit.sees('Is taken by another tool');
  await fill('Name', 'stock');
  await press('Save');
  await visit.page.waitForURL('/playground?tool=stock');
  expect(await tenant.get('/v1/tools/stock')).toMatchObject({
    ...drafted,
    name: 'stock',
    mode: 'mock',
    mock: { output: { count: 3 } },
  });
  expect((await tenant.get('/v1/tools/get_stock')).version).toBe(1);
});

test('a tool that a full plan refused is saved later, and goes from dry run to mock', async () => {
  const tenant = await app.toolbus.tenant({ plan: 'starter' });
  for (const name of ['a', 'b', 'c']) await tenant.put(`/v1/tools/${name}`, { mode: 'dry_run' });
  const visit = await app.open(tenant, '/tools/new');
  const { page } = visit;
  const { named, press, fill, shown } = controlsOf(page);
  await visit.sees('Your plan has no room');
  await fill('Name', 'book');
  await press('Add parameter');
  await page.keyboard.type('seats');
  await named('combobox', 'Type of parameter 1').selectOption('integer');
  await press('Next: calling');
  await press('Dry run', 'radio');
  visit.allowErrors(403);
  await press('Save');
  await visit.sees('The starter plan allows 3 custom tools');
  await visit.inspect('tool-plan-full');
  await tenant.delete('/v1/tools/c');
  await press('Save');
  await page.waitForURL('/playground?tool=book');

  await page.goto('/tools/book/test');
  await fill('seats', '2');
  await press('Run test');
  expect(parseJson(await shown('Arguments after defaults', 'seats'))).toEqual({ seats: 2 });
  await press('Definition', 'tab');
  await press('Next: calling');
  await press('Mock', 'radio');
  await fill('Sample reply', '{"table": 7}');
  await press('Save');
  await visit.sees('Version 2');
  await press('Test', 'tab');
  expect(await named('textbox', 'seats').inputValue()).toBe('2');
  await press('Run test');
  expect(await shown('The model is told', 'table')).toBe('{"table":7}');

  await press('More actions');
  await press('See its calls', 'menuitem');
  await page.waitForURL('/activity?tool=book');
  await page.getByRole('row', { name: /book/ }).nth(1).waitFor();
});

test('a tool is tested from its form, hidden from the model, compared and rolled back', async () => {
  const reply = { count: 3, supplier: { name: MARKUP, cost: 12 } };
  const shop = await using(fakeEndpoint({ body: reply }));
  const tenant = await app.toolbus.tenant();
  const properties = {
    id: { type: 'integer', description: "The item's number" },
    size: { enum: ['S', 'M'] },
    place: { type: 'object', properties: { city: string } },
    'tags.any': { type: 'array' },
    shop: string,
  };
  await tenant.put('/v1/tools/shop.stock', {
    description: 'How many of an item a shop has',
    parameters: { type: 'object', properties, required: ['id'] },
    target: { type: 'webhook', url: shop.url },
  });
  const visit = await app.open(tenant, '/tools/shop.stock');
  const { page } = visit;
  const { named, press, fill, shown } = controlsOf(page);

  await press('Test', 'tab');
  visit.allowErrors(422);
  await fill('id', 'many');
  await press('Run test');
  await named('textbox', 'id').and(page.locator('[aria-invalid]')).waitFor();
  await fill('id', '7300000000000000123');
  await named('combobox', 'size').selectOption('M');
  await fill('city', 'Oslo');
  await fill('tags.any', '{}');
  await press('Run test');
  await named('textbox', 'tags.any').and(page.locator('[aria-invalid]')).waitFor();
  await fill('tags.any', '["new"]');
  await press('Run test');
  await shown('The model is told', 'cost');
  expect(shop.requests.map(({ text }) => text)).toEqual([
    '{"id":7300000000000000123,"size":"M","place":{"city":"Oslo"},"tags.any":["new"]}',
  ]);
  await visit.inspect('tool-test');
  await press('Use as the sample reply');

  await press('Settings', 'tab');
  await fill('Default of shop', '{vars.shop}');
  await press('Show input shop to the model', 'switch');
  await press('Show output supplier.cost to the model', 'switch');
  await press('Add header');
  await fill('Name of header 1', 'X-Region');
  await fill('Value of header 1', 'north');
  const told = await shown('The model is told', /"}}$/);
  expect(parseJson(told)).toEqual({ count: 3, supplier: { name: MARKUP } });
  expect(await shown('The tool as the model sees it', 'tags')).not.toContain('"shop"');
  await visit.sees('a model is given an alias');
  await named('tab', 'Settings').scrollIntoViewIfNeeded();
  await visit.inspect('tool-settings');
  await named('switch', 'Needs approval').scrollIntoViewIfNeeded();
  await visit.screenshot('tool-settings-delivery');
  await press('Save');
  await visit.sees('Version 2');
  expect(await tenant.get('/v1/tools/shop.stock')).toMatchObject({
    inputs: { shop: { default: '{vars.shop}', visible: false } },
    outputs: { hidden: ['supplier.cost'] },
  });

  await press('Test', 'tab');
  await fill('id', '1');
  await fill('Variable shop', 'harbour');
  await press('Run test');
  expect((await shop.received(2))[1]).toMatchObject({
    body: { id: 1, shop: 'harbour' },
    headers: { 'x-region': 'north' },
  });

  await press('Versions', 'tab');
  const added = named('group', 'Changes to Target').locator('ins');
  await added.filter({ hasText: '"X-Region": "north"' }).waitFor();
  expect(await page.locator('del').count()).toBe(0);
  await visit.inspect('tool-versions');
  await page.getByRole('button', { name: /^Version 1/ }).click();
  await press('Roll back');
  await page.getByRole('dialog').getByRole('button', { name: 'Roll back' }).click();
  await visit.sees('Version 3 (current)');
  const { data: versions } = await tenant.get('/v1/tools/shop.stock/versions');
  expect(versions[0]).toEqual({ ...versions[2], version: 3, created_at: expect.any(String) });
  expect(await page.evaluate('window.ran')).toBeUndefined();

  await press('More actions');
  await press('Delete', 'menuitem');
  // The hint of the deletion can make the page read again before the reply has come.
  visit.allowErrors(404);
  await press('Delete tool');
  await visit.sees('No tools yet');
});

test('an edit keeps every other field, and a key that only reads cannot make one', async () => {
  const tenant = await app.toolbus.tenant();
  const shared = parseJson(`{
    "parameters": {"type": "object", "x-own": 1, "properties": {"b": {"type": "string", "minLength": 1},
      "10": {"type": "integer", "maximum": 7300000000000000123}}},
    "inputs": {"b": {"default": "12", "visible": true}, "10": {"default": null}},
    "outputs": {"schema": {"type": "object"}, "max_chars": 50, "hidden": ["a[].b"], "variables": {"v": "a"}},
    "mock": {"output": null}, "result": {"type": "direct"}, "background": true, "idempotent": false,
    "speech": {"during": {"prompt": "Stall"}, "after": false}, "timeout_ms": 900, "retry": {"backoff_ms": 0},
    "approval": {"when": {"required": ["b"]}, "timeout_ms": 5000}}`) as object;
  const url = 'http://127.0.0.1/never-called';
  const targets = {
    hook: {
      type: 'webhook',
      url,
      api_key: 'key',
      headers: { 'X-Token': 'token' },
      body: { text: '{input.b}' },
      body_format: 'form',
      placements: { 10: { in: 'query' } },
      callback: { timeout_ms: 9000 },
    },
    new: { type: 'mcp', url, tool: 'work', api_key: 'key' },
  };
  const visit = await app.open(tenant, '/tools');
  const { press, fill } = controlsOf(visit.page);
  for (const [name, target] of Object.entries(targets)) {
    const before = await tenant.put(`/v1/tools/${name}`, { ...shared, target });
    await visit.page.goto('/tools');
    await press(name, 'link');
    await fill('Description', 'Edited');
    await press('Save');
    await visit.sees('Version 2');
    const after = await tenant.get(`/v1/tools/${name}`);
    expect(after).toEqual({ ...before, description: 'Edited', version: 2, created_at: after.created_at });
    expect(stringifyJson(after.parameters)).toBe(stringifyJson(before.parameters));
  }

  const reader = await app.open((await tenant.post('/v1/keys', { scopes: ['read'] })).api_key, '/tools/hook');
  const { named, shown } = controlsOf(reader.page);
  await shown('The tool as the model sees it', 'minLength');
  expect(await named('textbox', 'Description').isDisabled()).toBe(true);
  expect(await named('button', 'Save').count()).toBe(0);
});

test('a tool moves to another source, and reads its parameters from Dify', async () => {
  const form = [
    { 'text-input': { variable: 'city', label: 'City', required: true } },
    { 'text-input': { label: 'Nameless' } },
  ];
  const dify = await using(fakeDify({ apiKey: 'app-key', form, run: (outputs) => ({ outputs }) }));
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/tools/flow', { target: { type: 'webhook', method: 'GET', url: dify.url } });
  const visit = await app.open(tenant, '/tools/flow');
  const { press, fill, shown } = controlsOf(visit.page);
  await press('Next: calling');
  await fill('URL', `${dify.url}/v1`);
  for (const [index, source] of ['n8n', 'Make', 'Dify'].entries()) {
    await press(source, 'radio');
    await fill('API key', 'app-key');
    await press('Save');
    await visit.sees(`Version ${index + 2}`);
    await visit.page.getByText('Unsaved edits').waitFor({ state: 'detached' });
    expect((await tenant.get('/v1/tools/flow')).target.type).toBe(source.toLowerCase());
  }
  await press('More actions');
  await press('Read parameters from Dify', 'menuitem');
  await visit.sees('A field with no variable is left out');
  await press('Close');
  await shown('The tool as the model sees it', 'city');
});

test('the catalogue installs a plugin, and imports are previewed, saved and refreshed', async () => {
  const responses = { 200: { description: 'Done' } };
  const paths: object = {
    '/orders': { get: { operationId: 'listOrders', summary: MARKUP, responses }, head: { responses } },
  };
  const document = () => ({
    openapi: '3.0.3',
    info: { title: 'Shop', version: '1' },
    servers: [{ url: shop.url }],
    paths,
  });
  const shop = await using(fakeEndpoint(() => ({ body: document() })));
  const results = {
    initialize: {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 'notes', version: '1' },
    },
    'tools/list': { tools: [{ name: 'find', description: 'Finds a note', inputSchema: { type: 'object' } }] },
  };
  const mcp = await using(
    fakeEndpoint(({ body }) =>
      body?.id === undefined
        ? { status: 202 }
        : { body: { jsonrpc: '2.0', id: body.id, result: results[body.method] } },
    ),
  );
  const tenant = await app.toolbus.tenant({ plan: 'starter' });
  const names = async () => (await tenant.get('/v1/tools')).data.map(({ name }) => name);
  const visit = await app.open(tenant, '/tools?tab=catalog');
  const { page } = visit;
  const { named, press, fill } = controlsOf(page);

  await press('Install Call control');
  await fill('Number', '+15550199');
  await press('Install');
  await named('link', 'transfer_call').waitFor();
  await visit.inspect('tool-catalogue');

  await press('Imports', 'tab');
  await press('New import');
  await fill('Name', 'shop');
  await fill('URL of the document', `${shop.url}/openapi.json`);
  await press('Preview');
  await visit.sees('1 skipped, 1 new');
  expect(
    await page
      .getByRole('row', { name: /Skipped/ })
      .locator('p')
      .innerText(),
  ).toMatch(/HEAD/);
  expect(await names()).toEqual(['end_call', 'transfer_call']);
  await visit.inspect('tool-import');
  await press('Import 1 tool');

  await press('New import');
  await press('MCP server', 'radio');
  await fill('Name', 'notes');
  await fill('URL of the server', mcp.url);
  await page.getByLabel('API key').selectOption('New secret…');
  await page.getByRole('dialog').getByLabel('Name').fill('NOTES');
  await page.getByRole('dialog').getByLabel('Value').fill('notes-key');
  await press('Save secret');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await press('Preview');
  await press('Import 1 tool');
  await named('button', 'Refresh notes').waitFor();
  expect(mcp.requests[0]!.headers.authorization).toBe('Bearer notes-key');
  await visit.screenshot('tool-imports');

  paths['/items'] = { get: { operationId: 'listItems', responses } };
  await press('Refresh shop');
  await visit.sees('1 skipped, 1 new, 1 unchanged');
  await visit.inspect('tool-import-refresh');
  await press('Apply');
  await until('the new tool', async () => (await names()).includes('shop_listItems'));

  await press('New import');
  await fill('Name', 'again');
  const buffer = Buffer.from(stringifyJson(document()));
  await page.locator('input[type=file]').setInputFiles({ name: 'shop.json', mimeType: 'text/plain', buffer });
  await visit.sees('shop.json');
  await press('Preview');
  await visit.sees('The starter plan allows 3 custom tools');
  expect(await named('button', 'Import 2 tools').isDisabled()).toBe(true);

  await press('Your tools', 'tab');
  await visit.sees('3 of 3 custom tools');
  await visit.sees(MARKUP);
  await visit.inspect('tools');
  await named('searchbox', 'Search tools').fill('a note');
  await named('link', 'end_call').waitFor({ state: 'detached' });
  expect(await named('table', 'Tools').getByRole('link').allInnerTexts()).toEqual(['notes_find']);
});
