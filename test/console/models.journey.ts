import type { Page } from 'playwright-core';
import { fakeEndpoint, fakeModel, type ModelScript } from '#testing';
import { setUpConsole, type Visit } from './harness';
import { nodeOn } from './harness/canvas';

const app = setUpConsole();
const fakes: { stop(): Promise<void> }[] = [];
afterEach(() => Promise.all(fakes.splice(0).map((fake) => fake.stop())));

const MARKUP = '<img src=x onerror=alert(1)>';
const SCHEMA = { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] };
const MOCKED = { mode: 'mock', mock: { output: 'Done' }, parameters: SCHEMA };
const press = (within, name: string) => within.getByRole('button', { name, exact: true }).click();
const fill = (within, name: string, text: string) =>
  within.getByRole('textbox', { name, exact: true }).fill(text);

async function modelWith(script: ModelScript) {
  const model = await fakeModel(script);
  fakes.push(model);
  return model;
}

async function submit(page: Page, button: string) {
  await press(page.getByRole('dialog'), button);
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

async function save(page: Page, version: number) {
  await press(page, page.url().includes('/agents/') ? 'Save live' : 'Save');
  await page.locator('.page-heading').getByText(`Version ${version}`).waitFor();
}

async function say({ page }: Visit, text: string) {
  await fill(page, 'Message', text);
  await press(page, 'Send');
}

test('a model gets headers, fallbacks, patience, repair and cached prices, and keeps them through an edit', async () => {
  const tenant = await app.toolbus.tenant();
  const main = await modelWith(() => ({ error: { status: 503, message: 'Overloaded' } }));
  await tenant.put('/v1/secrets/TEAM', { value: 'team-7' });
  await tenant.put('/v1/models/main', main.definition);
  for (const name of ['backup', 'spare'])
    await tenant.put(`/v1/models/${name}`, (await modelWith(['Hi'])).definition);
  const visit = await app.open(tenant, '/settings/models');
  const { page } = visit;
  const edit = async () => {
    await press(page, 'Actions for main');
    await page.getByRole('menuitem', { name: 'Edit' }).click();
  };

  await edit();
  for (const [number, value] of ['{secrets.TEAM}', 'azure-key'].entries()) {
    await press(page, 'Add header');
    await fill(page, `Name of header ${number + 1}`, 'x-team');
    await fill(page, `Value of header ${number + 1}`, value);
  }
  await fill(page, 'Cache read price', 'free');
  await press(page, 'Save model');
  await visit.sees('Give each header a name of its own.');
  await visit.sees('Enter an amount such as 2.50');
  await fill(page, 'Name of header 2', 'api-key');
  await fill(page, 'Input price', '3');
  await fill(page, 'Cache read price', '0.3');
  await fill(page, 'Cache write price', '3.75');
  for (const name of ['spare', 'backup']) {
    await press(page, 'Add a fallback');
    await page.getByRole('menuitem', { name }).click();
  }
  await page.getByLabel('Patience').fill('0');
  await page.getByRole('switch', { name: 'Repair slips in its calls' }).click();
  await visit.inspectWithPhone('model-form');
  await submit(page, 'Save model');
  const settings = {
    headers: { 'x-team': '{secrets.TEAM}', 'api-key': '[redacted]' },
    fallbacks: ['spare', 'backup'],
    patience_ms: 0,
    repair: true,
    price: {
      cache_read_micros_per_million_tokens: 300_000,
      cache_write_micros_per_million_tokens: 3_750_000,
    },
  };
  expect(await tenant.get('/v1/models/main')).toMatchObject(settings);
  await page
    .getByRole('row', { name: /^spare/ })
    .getByText('Used by main')
    .waitFor();
  await visit.inspectWithPhone('model-list');

  await edit();
  await press(page, 'Remove fallback 1. spare');
  await submit(page, 'Save model');
  expect(await tenant.get('/v1/models/main')).toMatchObject({ ...settings, fallbacks: ['backup'] });

  await press(page, 'Try main');
  await press(page, 'Send');
  await visit.sees('The fallback backup answered.');
  expect(await page.getByText('The model answered.').count()).toBe(0);
  expect(main.endpoint.requests[0]!.headers).toMatchObject({ 'x-team': 'team-7', 'api-key': 'azure-key' });
});

test('a tool’s example is checked as it is typed, and previewed without a hidden parameter', async () => {
  const tenant = await app.toolbus.tenant();
  const parameters = { ...SCHEMA, properties: { ...SCHEMA.properties, shop: { type: 'string' } } };
  await tenant.put('/v1/tools/pay', { ...MOCKED, parameters, inputs: { shop: { visible: false } } });
  const visit = await app.open(tenant, '/tools/pay');
  const { page } = visit;
  await press(page, 'Add example');
  const example = page.getByRole('group', { name: 'Example 1' });
  await example.getByLabel('The user says').fill('Pay twelve');
  await fill(example, 'Arguments', '{"total": "12"}');
  await example.getByText(/total must be an integer/).waitFor();
  await fill(example, 'Arguments', '{"total": 12, "shop": "harbour"}');
  const preview = page
    .getByRole('group', { name: 'The tool as the model sees it' })
    .filter({ hasText: 'Pay twelve' });
  expect(await preview.innerText()).not.toContain('harbour');
  await example.scrollIntoViewIfNeeded();
  await visit.inspectWithPhone('tool-examples');
  await save(page, 2);
  expect((await tenant.get('/v1/tools/pay')).examples).toEqual([
    { input: 'Pay twelve', arguments: { total: 12, shop: 'harbour' } },
  ]);

  await page.reload();
  await press(page, 'Remove example 1');
  await save(page, 3);
  expect(await tenant.get('/v1/tools/pay')).not.toHaveProperty('examples');
});

test('an agent and a workflow’s node get an answer schema, whose fields can then be mapped', async () => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', { provider: 'scripted', model: 'demo' });
  await tenant.put('/v1/tools/pay', MOCKED);
  await tenant.put('/v1/agents/clerk', { model: 'main', max_repeats: 2 });
  const nodes = [
    { id: 'sum', model: 'main', prompt: 'Add it up' },
    { id: 'pay', tool: 'pay', arguments: { total: 1 } },
  ];
  await tenant.put('/v1/workflows/bill', { nodes });
  const visit = await app.open(tenant, '/agents/clerk');
  const { page } = visit;
  visit.allowErrors(400);
  const setSchema = async (schema: object) => {
    await press(page, 'Edit: Answer schema');
    await fill(page, 'JSON', JSON.stringify(schema));
    await submit(page, 'Apply');
  };

  await setSchema({ type: 'sum' });
  await press(page, 'Save live');
  await page.locator('.field-error').getByText(/type/).waitFor();
  await setSchema(SCHEMA);
  await save(page, 2);
  expect(await tenant.get('/v1/agents/clerk')).toMatchObject({ output_schema: SCHEMA, max_repeats: 2 });
  await visit.inspectWithPhone('agent-answer-schema');

  await page.goto('/workflows/bill');
  await nodeOn(page, 'sum').click();
  await setSchema(SCHEMA);
  await visit.inspectWithPhone('node-answer-schema');
  await nodeOn(page, 'pay').click();
  await press(page, 'Map total');
  await press(page, 'nodes.sum.total');
  await save(page, 2);
  expect((await tenant.get('/v1/workflows/bill')).nodes).toMatchObject([
    { output_schema: SCHEMA },
    { arguments: { total: expect.stringContaining('{nodes.sum.total}') } },
  ]);
});

test('the playground and Activity show a fallback, a repair and the answer as data', async () => {
  const tenant = await app.toolbus.tenant();
  const main = await modelWith(() => ({ error: { status: 503, message: `Overloaded ${MARKUP}` } }));
  const backup = await modelWith([{ calls: [{ name: 'pay', arguments: { total: '12' } }] }, '{"total":12}']);
  await tenant.put('/v1/models/backup', { ...backup.definition, repair: true });
  await tenant.put('/v1/models/main', { ...main.definition, fallbacks: ['backup'] });
  await tenant.put('/v1/tools/pay', MOCKED);
  await tenant.put('/v1/agents/clerk', { model: 'main', tools: ['pay'], output_schema: SCHEMA });
  const visit = await app.open(tenant, '/playground?agent=clerk');
  const { page } = visit;
  const showsAll = async (name: string) => {
    await visit.sees('The fallback backup answered.');
    await visit.sees(/main was passed over: .*Overloaded <img/);
    await visit.sees(/^backup · .*30 tokens/);
    await page.getByRole('group', { name: 'The answer as data' }).getByText('12').waitFor();
    await page.getByRole('button', { name: /pay.*Repaired/ }).click();
    await visit.sees('total: A string was read as a number.');
    await visit.inspectWithPhone(name);
  };
  await say(visit, 'Pay twelve');
  await showsAll('playground-fallback');
  await page.goto(`/activity/conversations/${(await tenant.get('/v1/conversations')).data[0].id}`);
  await showsAll('activity-fallback');
  await page.goto('/activity');
  await visit.sees('Repaired');
});

test('the playground counts cached tokens', async () => {
  const tenant = await app.toolbus.tenant();
  const choices = [{ index: 0, message: { role: 'assistant', content: 'Hello' }, finish_reason: 'stop' }];
  const usage = { prompt_tokens: 1200, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 1024 } };
  const provider = await fakeEndpoint({ body: { choices, usage } });
  fakes.push(provider);
  await tenant.put('/v1/models/main', { provider: 'openai-compatible', model: 'm', base_url: provider.url });
  const visit = await app.open(tenant, '/playground?model=main');
  await say(visit, 'Hi');
  await visit.sees('1,205 tokens (1,024 read from cache)');
});

const CALL = { calls: [{ name: 'pay', arguments: { total: 1 } }] };
const TOO_LONG = { status: 400, message: "This model's maximum context length is 8 tokens." };

test.each<[string, object, ModelScript]>([
  ['The answer was cut off', {}, [{ text: 'Your total is 1', finishReason: 'length' }]],
  ['declined to answer', {}, [{ text: 'No.', finishReason: 'content_filter' }]],
  ['Ended with nothing more to say', {}, ({ messages }) => (messages.length === 1 ? CALL : { text: '' })],
  ["Stopped at the agent's limit of steps", { max_steps: 1 }, () => CALL],
  ['The model gave no answer.', {}, () => ({ text: '' })],
  ['The answer did not fit its schema.', { output_schema: SCHEMA, max_steps: 2 }, () => 'Twelve'],
  ["too long for the model's context", {}, () => ({ error: TOO_LONG })],
])('the playground says "%s"', async (words, fields, script) => {
  const tenant = await app.toolbus.tenant();
  await tenant.put('/v1/models/main', (await modelWith(script)).definition);
  await tenant.put('/v1/tools/pay', MOCKED);
  await tenant.put('/v1/agents/clerk', { model: 'main', tools: ['pay'], ...fields });
  const visit = await app.open(tenant, '/playground?agent=clerk');
  await say(visit, 'What is my total?');
  await visit.sees(words);
});

test("renaming a model's header that holds a stored key asks for the key again", async () => {
  const tenant = await app.toolbus.tenant();
  const model = await modelWith(['Hello.']);
  await tenant.put('/v1/models/main', { ...model.definition, headers: { 'api-key': 'first-key' } });
  const visit = await app.open(tenant, '/settings/models');
  const { page } = visit;
  await press(page, 'Actions for main');
  await page.getByRole('menuitem', { name: 'Edit' }).click();
  await fill(page, 'Name of header 1', 'x-access');
  await press(page, 'Save model');
  await visit.sees('x-access needs its value again');
  await fill(page, 'Value of header 1', 'second-key');
  await submit(page, 'Save model');
  expect(await tenant.get('/v1/models/main')).toMatchObject({
    version: 2,
    headers: { 'x-access': 'second-key' },
  });
});
