import { ensureBuilt } from '#testing';
import { object, string, useToolbus } from './agents/stage';

const stage = useToolbus(async () => (await ensureBuilt(), {}));
const parameters = object({ sku: string, shop: string, unit: string }, ['sku', 'shop', 'unit']);
const inputs = { shop: { visible: false, default: 'harbour' }, unit: { default: 'box' } };
const examples = [
  { input: 'Any mugs?', arguments: { sku: 'MUG-1', shop: 'backroom' } },
  { arguments: { sku: 'CUP-2' } },
];
const tool = { description: 'Stock', parameters, inputs, examples, mode: 'dry_run' };
const fieldsOf = ({ status, body }) => [status, ...body.errors.map(({ field }) => field)];

test.each([
  [{ arguments: { sku: 1 } }, 'examples[2].arguments.sku'],
  [{ arguments: {} }, 'examples[2].arguments.sku'],
  [{ arguments: { sku: 'A', shop: 1 } }, 'examples[2].arguments.shop'],
  [{ arguments: { sku: '{secrets.key}' } }, 'examples[2]'],
  [{ input: '{secrets.key}', arguments: { sku: 'A' } }, 'examples[2]'],
])('the example %j is refused at %s, also in a conversation’s own tool', async (example, field) => {
  const t = await stage();
  const faulty = { ...tool, examples: [...examples, example] };
  expect(fieldsOf(await t.api.send('PUT', '/v1/tools/stock', faulty))).toEqual([400, field]);
  await t.agent({}, ['Hello.']);
  const tools = [{ name: 'stock', ...faulty, target: { type: 'worker' } }];
  const opened = await t.api.send('POST', '/v1/conversations', { agent: 'agent', tools });
  expect(fieldsOf(opened)).toEqual([400, `tools[0].${field}`]);
});

test('a workflow’s tool has its examples checked against the workflow’s parameters', async () => {
  const t = await stage();
  await t.tool('stock');
  await t.api.put('/v1/workflows/count', {
    parameters: object({ sku: string }),
    nodes: [{ id: 'a', tool: 'stock' }],
  });
  const save = (sku) =>
    t.api.send('PUT', '/v1/tools/count', {
      target: { type: 'workflow', name: 'count' },
      examples: [{ arguments: { sku } }],
    });
  expect(fieldsOf(await save(1))).toEqual([400, 'examples[0].arguments.sku']);
  expect((await save('A')).body.version).toBe(1);
});

test('the preview and the MCP door show them without hidden parameters', async () => {
  const { api } = await stage();
  await api.put('/v1/tools/stock', tool);
  expect((await api.post('/v1/tool-previews', { parameters, inputs, examples })).visible_examples).toEqual([
    { input: 'Any mugs?', arguments: { sku: 'MUG-1' } },
    examples[1],
  ]);
  const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  const { body } = await api.send('POST', '/mcp', list, { accept: 'application/json, text/event-stream' });
  expect(body.result.tools[0].description).toBe(
    'Stock\n\nExample arguments:\n- For "Any mugs?": {"sku":"MUG-1"}\n- {"sku":"CUP-2"}',
  );
});

test('a model gets none of what an agent hides, and no example that then misfits', async () => {
  const t = await stage();
  await t.tool('find', {
    parameters: { ...object({ name: string, code: string }), minProperties: 1 },
    examples: [{ arguments: { name: 'Mug', code: 'X-1' } }, { input: 'By code', arguments: { code: 'X-2' } }],
  });
  const model = await t.agent({ tools: [{ name: 'find', inputs: { code: { visible: false } } }] }, [
    'Hello.',
  ]);
  await t.turn();
  const sent = JSON.stringify(model.requests[0]);
  expect(sent).toContain('Mug');
  expect(sent).not.toMatch(/X-1|X-2|By code/);
});

test('they are part of a version and of a bundle', async () => {
  const [from, to] = [await stage(), await stage()];
  await from.api.put('/v1/tools/stock', { ...tool, examples: undefined });
  expect(await from.api.put('/v1/tools/stock', tool)).toMatchObject({ version: 2, examples });
  await to.api.post('/v1/import', { bundle: await from.api.get('/v1/export') });
  expect((await to.api.get('/v1/tools/stock')).examples).toEqual(examples);
});

test('those of an imported tool survive a refresh, which is refused where they no longer fit', async () => {
  const { api } = await stage();
  const importing = (summary: string, schema: object) => {
    const get = { operationId: 'stock', summary, parameters: [{ name: 'sku', in: 'query', schema }] };
    const document = {
      openapi: '3.0.3',
      servers: [{ url: 'https://shop.example' }],
      paths: { '/stock': { get } },
    };
    return api.send('POST', '/v1/imports/openapi', { name: 'shop', document });
  };
  const path = `/v1/tools/${(await importing('Old', string)).body.tools[0].name}`;
  await api.put(path, { ...(await api.get(path)), examples: [examples[1]] });
  await importing('New', string);
  expect(await api.get(path)).toMatchObject({ description: 'New', examples: [examples[1]] });
  const { status, body } = await importing('New', { type: 'integer' });
  expect([status, body.detail]).toEqual([409, expect.stringContaining('examples[0].arguments.sku')]);
});
