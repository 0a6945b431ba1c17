import { fakeEndpoint } from '#testing';
import { object, string } from '../agents/stage';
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

test('a header with one possible value is sent, also after a user had to supply it', async () => {
  const { save, edit, refresh, sent, read } = await shopper();
  const header = { name: 'X-Version', in: 'header', schema: { enum: ['2'], default: '2' } };
  await save({ document: documentOf({ '/a': get('a', header) }) });
  await edit('shop_a', { approval: false, inputs: { 'X-Version': { default: '2', visible: false } } });

  const { body } = await refresh({ document: documentOf({ '/a': get('a', { ...header, required: true }) }) });
  expect(actions(body)).toEqual({ shop_a: 'updated' });
  expect(body.tools[0].notes).toContainEqual(expect.stringContaining('inputs.X-Version is removed'));
  expect((await sent('shop_a', {})).headers['x-version']).toBe('2');
  expect((await read('a')).parameters.properties).toEqual({});
});
