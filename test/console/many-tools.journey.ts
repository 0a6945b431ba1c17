import { fakeEndpoint, fakeModel, gate, type TestTenant, until } from '#testing';
import { setUpConsole } from './harness';
import { columnShows, fill, follow, press, say, showTab, submit, turnsEnded } from './harness/controls';
import { using } from './harness/using';

const app = setUpConsole();
const TOOLS = Number(process.env.CONSOLE_TOOLS ?? 1500);
const OPERATIONS_PER_IMPORT = 500;
const responses = { 200: { description: 'OK' } };
const counted = (count: number) => count.toLocaleString('en');

function documentOf(paths: object, url = 'https://shop.example') {
  return { openapi: '3.0.3', info: { title: 'Shop', version: '1' }, servers: [{ url }], paths };
}

const ORDERS = {
  '/orders': { get: { operationId: 'list_orders', summary: 'List the orders', tags: ['orders'], responses } },
  '/refunds': {
    post: {
      operationId: 'refund_order',
      summary: 'Pay money back for an order',
      tags: ['orders'],
      responses,
    },
  },
  '/parcels': {
    delete: { operationId: 'recall_parcel', summary: 'Stop a delivery', tags: ['shipping'], responses },
  },
};

async function shop(url?: string): Promise<TestTenant> {
  const tenant = await app.toolbus.tenant();
  await tenant.post('/v1/imports/openapi', { name: 'shop', document: documentOf(ORDERS, url) });
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  return tenant;
}

test(`lists and pickers stay short with ${TOOLS} tools, which are read only where they are needed`, async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  for (let first = 0; first < TOOLS; first += OPERATIONS_PER_IMPORT) {
    const paths = Array.from({ length: OPERATIONS_PER_IMPORT }, (_, index) => first + index).map((number) => [
      `/shelves/${number}`,
      {
        get: {
          operationId: `shelf_${number}`,
          summary: `Count the stock of shelf ${number}`,
          tags: [`aisle ${number % 50}`],
          responses,
        },
      },
    ]);
    await tenant.post('/v1/imports/openapi', {
      name: `part${first}`,
      prefix: '',
      document: documentOf(Object.fromEntries(paths)),
    });
  }
  await tenant.put('/v1/workflows/count', { nodes: [{ id: 'count', tool: 'shelf_1' }] });
  const visit = await app.open(tenant);
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  let laterPages = 0;
  page.on('request', (request) => void (/\/v1\/tools\?.*cursor/.test(request.url()) && laterPages++));
  const go = (section: string) => follow(page.getByRole('navigation', { name: 'Main' }), section);

  await visit.sees('You have more than 200');
  await go('Playground');
  await page.getByRole('textbox', { name: 'Message' }).waitFor();
  await go('Activity');
  visit.allowErrors(429);
  await page.route(
    /\/v1\/tools\?.*cursor/,
    (route) => route.fulfill({ status: 429, headers: { 'retry-after': '1' } }),
    { times: 1 },
  );
  await page.getByLabel('Tool', { exact: true }).selectOption('Find one…');
  await dialog.getByText(`The first 100 of ${counted(TOOLS)}`).waitFor();
  await fill(dialog, 'Search', 'stock 1499');
  await page.keyboard.press('Enter');
  await page.waitForURL(/tool=shelf_1499/);
  // All pages but the first, and the one that was refused once.
  const onePass = Math.ceil(TOOLS / 200);
  expect(laterPages).toBe(onePass);

  await go('Tools');
  await visit.sees(`100 of ${counted(TOOLS)}`);
  expect(await page.locator('tbody tr').count()).toBe(100);
  await visit.inspectWithPhone('many-list');
  await page.getByLabel('Tag', { exact: true }).selectOption('aisle 49');
  await fill(page, 'Search tools', 'shelf_1449');
  await columnShows(page, 1, ['shelf_1449']);

  await go('Agents');
  await page.getByRole('button', { name: 'New agent' }).first().click();
  await fill(page, 'Name', 'keeper');
  await press(page, 'Continue');
  await press(page, 'Add pattern');
  await fill(dialog, 'Match', 'shelf_*');
  await visit.sees(`Matches ${counted(TOOLS)} tools`);
  await dialog.getByLabel('The model gets').selectOption('All of them');
  await visit.sees('offered 128 tools at most');
  await visit.inspectWithPhone('many-pattern');
  await dialog.getByLabel('The model gets').selectOption('Those that a search finds');
  await submit(page, 'Add');
  await page.getByRole('textbox', { name: 'Prompt' }).pressSequentially('Begin with @shelf_1234');
  await page
    .getByRole('option', { name: /^shelf_1234/ })
    .first()
    .click();
  await press(page, 'Save live');
  await page.locator('.page-heading').getByText('Version 1').waitFor();
  expect((await tenant.get('/v1/agents/keeper')).tools).toEqual([
    { match: 'shelf_*', search: true },
    'shelf_1234',
  ]);

  await go('Workflows');
  await follow(page, 'count');
  await page.locator('.react-flow__node[aria-label^="count: "]').click();
  await page.getByLabel('Tool', { exact: true }).selectOption('Find one…');
  await fill(dialog, 'Search', 'shelf_12');
  await page.keyboard.press('Enter');
  await until(
    'the new tool',
    async () => (await page.getByLabel('Tool', { exact: true }).inputValue()) === 'shelf_12',
  );
  expect(laterPages).toBe(onePass);
});

test("an agent's patterns outlast every other edit, and are edited with their overrides", async () => {
  const tenant = await shop();
  const everything = {
    match: 'shop_*',
    search: true,
    headers: { 'X-Api-Key': 'kept' },
    outputs: { hidden: ['cost'] },
  };
  const guarded = { match: 'tag:orders', approval: { timeout_ms: 60_000 }, speech: { after: false } };
  const inState = { match: 'tag:shipping', search: false, mode: 'dry_run' };
  await tenant.put('/v1/agents/clerk', {
    model: 'main',
    tools: [everything, { name: 'shop_list_orders', version: 1 }, guarded],
    starting_state: 'welcome',
    states: [{ name: 'welcome', tools: [inState] }],
  });
  const { name, version, created_at, created_by, ...before } = await tenant.get('/v1/agents/clerk');
  await tenant.put('/v1/tools/shop_list_orders', { mode: 'mock', mock: { output: [] }, tags: ['orders'] });
  const visit = await app.open(tenant, '/agents');
  const { page } = visit;
  const dialog = page.getByRole('dialog');
  const save = async (next: number) => {
    await press(page, 'Save live');
    await page.locator('.page-heading').getByText(`Version ${next}`).waitFor();
    return tenant.get('/v1/agents/clerk');
  };

  await visit.sees('1 and 3 patterns');
  await follow(page, 'clerk');
  await page.getByRole('listitem').filter({ hasText: 'tag:orders' }).getByText('2 tools').waitFor();
  await visit.inspectWithPhone('many-agent');
  await press(page, 'Update all');
  for (const pattern of ['shop_*', 'tag:orders']) {
    await press(page, `Settings of ${pattern}`);
    await submit(page, 'Apply');
  }
  await press(page, 'Remove shop_*');
  await press(page, 'Undo');
  await page.getByRole('textbox', { name: 'Prompt' }).fill('Be brief.');
  await showTab(page, 'Opening and settings');
  expect(await page.getByRole('button', { name: 'Add pattern' }).count()).toBe(0);
  await showTab(page, 'States and hand-offs');
  await page.locator('.react-flow__node[aria-label^="welcome: "]').click();
  await press(page, 'Settings of tag:shipping');
  await submit(page, 'Apply');
  const edited = await save(2);
  expect(edited.tools).toEqual(before.tools.with(1, { name: 'shop_list_orders', version: 2 }));
  expect(edited.states).toEqual(before.states);

  await press(page, 'Add pattern');
  await fill(dialog, 'Match', 'two words');
  await press(dialog, 'Add');
  await visit.sees('Enter a name with *');
  await fill(dialog, 'Match', 'tag:ship*');
  await dialog.getByRole('list', { name: 'Matching tools' }).getByText('shop_recall_parcel').waitFor();
  await dialog.getByLabel('Needs approval').selectOption('Always');
  await submit(page, 'Add');
  await press(page, 'Apply tag:ship* earlier');
  expect((await save(3)).states[0].tools).toEqual([
    { match: 'tag:ship*', search: true, approval: true },
    inState,
  ]);
});

test('the playground shows the tools that were offered and searched for, also in a fork', async () => {
  const api = await using(fakeEndpoint());
  const tenant = await shop(api.url);
  const model = await using(
    fakeModel([
      { text: 'Let me see.', calls: [{ name: 'search_tools', arguments: { query: 'stop a delivery' } }] },
      { calls: [{ name: 'shop_recall_parcel' }] },
      'It is stopped.',
    ]),
  );
  await tenant.put('/v1/models/main', model.definition);
  await tenant.put('/v1/agents/clerk', { model: 'main', tools: [{ match: 'shop_*', search: true }] });
  const visit = await app.open(tenant, '/playground?agent=clerk');
  const { page } = visit;
  const logShows = (pattern: RegExp) =>
    until(`a log that matches ${pattern}`, async () => pattern.test(await page.getByRole('log').innerText()));
  const search =
    /Let me see.*Asked search_tools for stop a delivery and found shop_recall_parcel.*It is stopped/s;

  await say(visit, 'Pay money back for my order');
  await turnsEnded(visit, 1);
  await logShows(/Offered for this message: shop_refund_order.*Let me see/s);
  await logShows(search);
  await visit.inspectWithPhone('many-playground');
  await page.reload();
  await logShows(search);
  await press(page, 'Fork');
  await visit.sees('Fork of');
  await logShows(search);
});

test('a tool gets tags and annotations, a search is tried, and an embedding model shows its progress or error', async () => {
  const tenant = await shop();
  const embedding = gate();
  const embedder = await using(
    fakeEndpoint(async ({ body }) => {
      if (body.model === 'broken') return { status: 400, body: { error: { message: 'No such model' } } };
      await embedding.wait();
      return {
        body: { data: [body.input].flat().map((text, index) => ({ index, embedding: [1, text.length] })) },
      };
    }),
  );
  for (const model of ['broken', 'minilm'])
    await tenant.put(`/v1/models/${model}`, { provider: 'openai-compatible', model, base_url: embedder.url });
  await tenant.put('/v1/agents/driver', { model: 'main', tools: [{ match: 'tag:shipping', search: true }] });
  const visit = await app.open(tenant, '/tools/shop_list_orders/settings');
  const { page } = visit;

  await fill(page, 'Tags', 'orders\n reports, daily \n');
  await fill(page, 'Title', 'All orders');
  await page.getByLabel('Reaches the open world').selectOption('No');
  await visit.inspectWithPhone('many-tags');
  await press(page, 'Save');
  await page.locator('.page-heading').getByText('Version 2').waitFor();
  expect(await tenant.get('/v1/tools/shop_list_orders')).toMatchObject({
    tags: ['orders', 'reports, daily'],
    annotations: { title: 'All orders', open_world: false },
  });

  await page.goto('/tools?tab=search');
  await fill(page, 'What is needed', 'money delivery');
  await until('both tools', async () => (await page.locator('tbody tr').count()) === 2);
  await page.getByLabel('Among').selectOption('driver');
  await columnShows(page, 1, ['shop_recall_parcel']);
  await fill(page, 'What is needed', '');
  await visit.sees('Write what a user might ask');

  await page.getByLabel('Embedding model').selectOption('broken');
  await press(page, 'Save');
  await visit.sees('No such model');
  await fill(page, 'What is needed', 'delivery');
  await columnShows(page, 1, ['shop_recall_parcel']);
  await visit.inspectWithPhone('many-search');
  await page.getByLabel('Embedding model').selectOption('minilm');
  await press(page, 'Save');
  await until(
    'the choice',
    async () => (await tenant.get('/v1/tool-search/settings')).embedding_model === 'minilm',
  );
  await visit.sees('Embedded 0 of 3 tools');
  embedding.open();
  await visit.sees('Embedded 3 of 3 tools');

  await showTab(page, 'MCP');
  await page.getByLabel('Offer').selectOption('driver');
  expect(await page.getByRole('group', { name: 'MCP address' }).innerText()).toBe(
    `${app.toolbus.url}/mcp?agent=driver`,
  );
  await visit.sees('toolbus bridge');
  await visit.inspectWithPhone('many-mcp');
});

test("an import's rules show their effect in the preview, and are kept when its settings change", async () => {
  const tenant = await app.toolbus.tenant();
  const source = await using(fakeEndpoint({ body: documentOf(ORDERS) }));
  const visit = await app.open(tenant, '/tools?tab=imports');
  const { page } = visit;
  const second = page.getByRole('group', { name: 'Rule 2', exact: true });

  await press(page, 'New import');
  await fill(page, 'Name', 'shop');
  const buffer = Buffer.from('info: nächste', 'latin1');
  await page.locator('input[type=file]').setInputFiles({ name: 'shop.yaml', mimeType: 'text/plain', buffer });
  await visit.sees('Save it as UTF-8');
  await fill(page, 'URL of the document', source.url);
  await press(page, 'Require approval for every write');
  await press(page, 'Add rule');
  await press(page, 'Preview');
  await second.getByRole('alert').waitFor();
  await fill(second, 'Match', 'tag:shiping');
  await second.getByLabel('Mode').selectOption('Dry run');
  await press(page, 'Preview');
  await page
    .getByRole('status')
    .getByText(/^rule 2: .*tag:shiping/)
    .waitFor();
  await visit.sees('Rule 1 applies to 2 tools: needs approval');
  await page
    .getByRole('row', { name: /refund_order/ })
    .getByText('Needs approval')
    .waitFor();
  await visit.inspectWithPhone('many-rules');
  await fill(second, 'Match', 'tag:shipping');
  await press(page, 'Preview');
  await press(page, 'Import 3 tools');
  await visit.wasTold('Imported 3 tools');
  expect(await tenant.get('/v1/tools/shop_recall_parcel')).toMatchObject({ approval: true, mode: 'dry_run' });
  expect((await tenant.get('/v1/tools/shop_list_orders')).approval).toBeUndefined();

  const rules = [{ match: ['GET *', 'tag:shipping'], timeout_ms: 9000, approval: { timeout_ms: 60_000 } }];
  await tenant.post('/v1/imports/openapi', { name: 'shop', url: source.url, rules });
  await page.reload();
  await press(page, 'More for shop');
  await page.getByRole('menuitem', { name: 'Change settings' }).click();
  await press(page, 'Preview');
  await visit.sees('3 unchanged');
  await press(page, 'Import 3 tools');
  await visit.wasTold('Imported 3 tools');
  expect((await tenant.get('/v1/imports/shop')).settings.rules).toEqual(rules);
});
