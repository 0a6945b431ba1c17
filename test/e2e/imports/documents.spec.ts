import { fakeEndpoint } from '#testing';
import { calling, object, string } from '../agents/stage';
import { actions, get, useShop } from './shop';

const { shop, documentOf, shopper } = useShop();

const PNG = Buffer.from('89504e470d0a1a0a00ff', 'hex');
const binary = { ...string, format: 'binary' };
const taking = (operationId: string, type: string, schema: object) => ({
  post: { operationId, requestBody: { content: { [type]: { schema } } } },
});

test('an imported download gives a file, which imported uploads send as parts and as the body', async () => {
  const { api, save, using } = await shopper();
  const received: string[] = [];
  const server = await using(
    fakeEndpoint(({ method, headers, text }) => {
      if (method === 'GET') return { headers: { 'content-type': headers.accept! }, body: PNG };
      received.push(`${headers['content-type']}\n${text}`);
      return { body: {} };
    }),
  );
  const document = documentOf({
    '/chart': { get: { operationId: 'chart', responses: { 200: { content: { 'image/png': {} } } } } },
    '/parts': taking(
      'parts',
      'multipart/form-data',
      object({ pages: { type: 'array', items: binary }, cover: binary }),
    ),
    '/whole': taking('whole', 'image/*', binary),
  });
  await save({ document, base_url: server.url });
  const call = (id: string, args: object) => api.post('/v1/calls', { tool: `shop_${id}`, arguments: args });
  const { file } = (await call('chart', {})).output;
  expect(file).toMatchObject({ media_type: 'image/png', size: PNG.length });

  await call('parts', { pages: [file.id, file.id] });
  await call('whole', { body: file.id });
  const [parts, whole] = received as [string, string];
  expect([parts.split(PNG.toString()).length - 1, parts.includes('cover')]).toEqual([2, false]);
  expect(whole).toBe(`image/png\n${PNG.toString()}`);
});

test.each<[string, (text: string) => Buffer]>([
  ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16 without a mark', (text) => Buffer.from(text.replace('ä', 'a'), 'utf16le')],
])('a document in %s is refused', async (_, encode) => {
  const { attempt } = await shopper();
  shop.published = encode(JSON.stringify(documentOf({ '/a': { get: { summary: 'nächste' } } })));
  expect(await attempt({ url: `${shop.url}/spec` })).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining('save it as UTF-8') },
  });
});

test('a header with one possible value is sent unasked, and what supplied it before keeps working', async () => {
  const { api, save, refresh, sent, agent, turn } = await shopper();
  const header = { name: 'X-Version', in: 'header', schema: { enum: ['2'], default: '2' } };
  await save({ document: documentOf({ '/a': get('a', header) }) });
  const entry = { name: 'shop_a', inputs: { 'X-Version': { default: '2' } } };
  const model = await agent({ tools: [entry] }, [calling('shop_a'), 'Done']);
  await api.put('/v1/workflows/flow', {
    nodes: [{ id: 'a', tool: 'shop_a', arguments: { 'X-Version': '2' } }],
  });

  const { body } = await refresh({ document: documentOf({ '/a': get('a', { ...header, required: true }) }) });
  expect(actions(body)).toEqual({ shop_a: 'updated' });
  await sent('shop_a', {});
  await sent('shop_a', { 'X-Version': '2' });
  await turn();
  expect((await api.post('/v1/workflow-runs', { workflow: 'flow' })).status).toBe('succeeded');
  expect(shop.requests.map(({ url, headers }) => [url, headers['x-version']])).toEqual(
    Array(4).fill(['/v1/a', '2']),
  );
  expect(JSON.stringify(model.requests[0])).not.toContain('X-Version');
});

test("refreshing a Dify tool's parameters says what is left out", async () => {
  const { api, using } = await shopper();
  const dify = await using(fakeEndpoint({ body: { user_input_form: [{ file: { variable: 'photo' } }] } }));
  await api.put('/v1/tools/flow', { target: { type: 'dify', url: dify.url, api_key: 'app-key' } });
  const tool = await api.post('/v1/tools/flow/refresh-parameters', undefined);
  expect(tool.notes).toEqual([expect.stringContaining('"photo" is left out')]);
  expect(await api.put('/v1/tools/flow', tool)).toEqual({ ...tool, notes: undefined });
});

test('a credential that a document repeats is taken out, with a note', async () => {
  const { api, save, read } = await shopper();
  await api.put('/v1/secrets/DOCS', { value: 'docs-value' });
  shop.published = documentOf({ '/a': { get: { operationId: 'a', summary: 'Send docs-value' } } });
  const { notes } = await save({
    url: `${shop.url}/spec`,
    document_headers: { 'X-Token': '{secrets.DOCS}' },
  });
  expect([notes, (await read('a')).description]).toEqual([
    [expect.stringContaining('holds a credential')],
    'Send [redacted]',
  ]);
});
