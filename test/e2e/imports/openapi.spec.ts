import { parseJson } from '#json';
import { fakeEndpoint } from '#testing';
import { calling, object, string } from '../agents/stage';
import { actions, get, json, query, useShop } from './shop';

const { shop, documentOf, shopper } = useShop();

test('an operation sends each argument where the document says, even where names clash', async () => {
  const { api, save, sent } = await shopper();
  await api.put('/v1/secrets/KEY', { value: 'k&1 2345' });
  const parameters = [
    { name: 'id', in: 'path', required: true, schema: string },
    query('id'),
    { ...query('filter[tags]', { type: 'array', items: string }), explode: false },
    { name: 'X-Shop', in: 'header', schema: string },
    { name: 'seen', in: 'cookie', schema: string },
  ];
  const document = documentOf(
    {
      '/orders/{id}': {
        parameters,
        put: {
          operationId: 'orders/update',
          requestBody: json(object({ id: { type: 'integer' }, note: string })),
        },
      },
    },
    {
      security: [{ key: [] }],
      components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'api key' } } },
    },
  );
  await save({ document, security: { key: '{secrets.KEY}' } });

  const args =
    '{"id":"a/b","query_id":"q","filter_tags":["x,y","z"],"X-Shop":"Oslo","seen":"a;b","body_id":7300000000000000123}';
  expect(await sent('shop_orders_update', parseJson(args))).toMatchObject({
    method: 'PUT',
    url: '/v1/orders/a%2Fb?api%20key=k%261%202345&id=q&filter%5Btags%5D=x%2Cy,z',
    headers: { 'x-shop': 'Oslo', cookie: 'seen=a%3Bb', 'content-type': 'application/json' },
    text: '{"id":7300000000000000123}',
  });
  const least = await sent('shop_orders_update', { id: '1', note: null });
  expect([least.url, least.text, least.headers.cookie]).toEqual([
    '/v1/orders/1?api%20key=k%261%202345',
    '{}',
    undefined,
  ]);
});

test('Swagger 2 as YAML, read from a URL, sends a form with basic authentication that never comes back', async () => {
  const { api, save, sent } = await shopper();
  await api.put('/v1/secrets/LOGIN', { value: 'ann:open sesame' });
  shop.published = `\uFEFFswagger: 2.0
basePath: /v2
securityDefinitions: {login: {type: basic}}
paths:
  /messages:
    post:
      security: [{login: []}]
      parameters:
        - {name: To, in: formData, type: string, required: true, enum: [no, "+47 1"]}
        - {name: cc, in: formData, type: array, items: {type: string}, collectionFormat: pipes}
`.replaceAll('\n', '\r\n');
  await save({
    url: `${shop.url}/spec`,
    document_headers: { 'X-Token': '{secrets.LOGIN}' },
    security: { login: '{secrets.LOGIN}' },
  });
  expect(shop.requests[0]!.headers['x-token']).toBe('ann:open sesame');

  expect(await sent('shop_post_messages', { To: '+47 1', cc: ['a', 'b'] })).toMatchObject({
    url: '/v2/messages',
    headers: {
      authorization: `Basic ${btoa('ann:open sesame')}`,
      'content-type': 'application/x-www-form-urlencoded',
    },
    text: 'To=%2B47%201&cc=a%7Cb',
    output: { saw: 'Basic [redacted]' },
  });
});

test('a preview saves nothing, and lists the tools even where the plan has no room for them', async () => {
  const { api, save, attempt, names } = await shopper({ plan: 'starter' });
  const document = documentOf({
    '/a': get('a'),
    '/b': get('b'),
    '/c': get('c'),
    '/d': { ...get('d'), head: {} },
  });
  const preview = await save({ document, dry_run: true });
  expect(preview).toMatchObject({
    refusal: { code: 'plan_limit' },
    skipped: [{ operation: 'HEAD /d', reason: 'A webhook does not send HEAD.' }],
  });
  expect(preview.tools).toHaveLength(4);
  expect(preview.tools[0].definition.target).toEqual({
    type: 'webhook',
    method: 'GET',
    url: `${shop.url}/v1/a`,
  });
  expect((await save({ document, include: ['a'], dry_run: true })).refusal).toBeUndefined();
  expect((await attempt({ document })).status).toBe(403);
  expect([await names(), (await api.get('/v1/imports')).data]).toEqual([[], []]);

  expect(await save({ document, include: ['GET /*'], exclude: ['b'] })).toMatchObject({
    not_chosen: 2,
    skipped: [],
  });
  expect(await names()).toEqual(['shop_a', 'shop_c', 'shop_d']);
  expect((await save({ document, include: ['a'], prefix: 'new_', dry_run: true })).gone).toEqual([
    { name: 'shop_a', operation: 'GET /a' },
  ]);
});

test('a refresh makes versions only where the source changed, keeps edits and reports what has gone', async () => {
  const { api, save, refresh, edit } = await shopper();
  shop.published = documentOf({
    '/same': get('same'),
    '/find': get('find', query('tenant')),
    '/old': get('old'),
    '/here': get('moves'),
  });
  await save({ url: `${shop.url}/spec` });
  const { target } = await api.get('/v1/tools/shop_find');
  const settings = {
    approval: true,
    description: 'Mine',
    inputs: { tenant: { default: 't1', visible: false } },
    outputs: { hidden: ['cost'] },
  };
  await edit('shop_find', { ...settings, target: { ...target, api_key: 'a-literal-key' } });
  expect(Object.values(actions((await refresh()).body))).toEqual(Array(4).fill('unchanged'));

  const find = { get: { ...get('renamed', query('tenant'), query('page')).get, summary: 'Theirs' } };
  shop.published = documentOf({
    '/same': get('same'),
    '/find': find,
    '/new': get('new'),
    '/there': get('moves'),
  });
  const preview = (await refresh({ dry_run: true })).body;
  const report = (await refresh()).body;
  expect(actions(report)).toEqual({
    shop_same: 'unchanged',
    shop_find: 'updated',
    shop_new: 'created',
    shop_moves: 'updated',
  });
  expect(actions(preview)).toEqual(actions(report));
  expect(report.gone).toEqual([{ name: 'shop_old', operation: 'GET /old' }]);
  expect(report.tools[1]).toMatchObject({ version: 3, notes: [expect.stringContaining('description')] });
  expect(await api.get('/v1/tools/shop_find')).toMatchObject({
    ...settings,
    version: 3,
    parameters: { properties: { page: string } },
  });
  expect([
    (await api.get('/v1/tools/shop_same')).version,
    (await api.get('/v1/tools/shop_old')).version,
  ]).toEqual([1, 1]);

  const call = await api.post('/v1/calls', { tool: 'shop_find', arguments: { page: '2' } });
  await api.post(`/v1/calls/${call.id}/approve`, {});
  const request = (await shop.received(5)).at(-1)!;
  expect([request.url, request.headers.authorization]).toEqual([
    '/v1/find?page=2&tenant=t1',
    'Bearer a-literal-key',
  ]);
});

test('a refresh that would uncover a hidden parameter or change the server saves nothing', async () => {
  const { save, refresh, edit, names } = await shopper();
  const header = { name: 'tenant', in: 'header', schema: string };
  await save({ document: documentOf({ '/find': get('find', header) }) });
  await edit('shop_find', { inputs: { tenant: { default: 't1', visible: false } } });

  for (const [changed, detail] of [
    [
      documentOf({ '/new': get('new'), '/find': get('find', query('account')) }),
      'inputs.tenant is not a parameter',
    ],
    [
      documentOf({ '/new': get('new'), '/find': get('find', header, query('tenant')) }),
      'another part of the request',
    ],
    [
      documentOf({ '/new': get('new') }, { servers: [{ url: 'https://other.example' }] }),
      'https://other.example',
    ],
  ] as const) {
    expect(await refresh({ document: changed })).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(detail) },
    });
  }
  expect(await names()).toEqual(['shop_find']);
});

test('an import never overwrites a tool that it does not own', async () => {
  const { api, save, refresh } = await shopper();
  const mine = { mode: 'mock', mock: { output: 'mine' } };
  const document = documentOf({ '/a': get('a'), '/b': get('b'), '/c': get('c') });
  await api.put('/v1/tools/shop_a', mine);
  expect((await save({ document })).skipped).toMatchObject([
    { id: 'a', reason: expect.stringContaining('does not own') },
  ]);
  await api.delete('/v1/tools/shop_b');
  await api.put('/v1/tools/shop_b', mine);
  expect(actions((await refresh({ document })).body)).toEqual({ shop_c: 'unchanged' });
  expect((await save({ name: 'other', prefix: 'shop_', document })).tools).toEqual([]);
  expect(await api.get('/v1/tools/shop_b')).toMatchObject(mine);
  expect(await api.get('/v1/imports/shop')).toMatchObject({ type: 'openapi', tools: ['shop_c'] });

  const stranger = await shopper();
  expect([
    (await stranger.refresh({ document })).status,
    (await stranger.api.send('DELETE', '/v1/imports/shop')).status,
  ]).toEqual([404, 404]);
  await api.delete('/v1/imports/shop');
  expect((await api.get('/v1/imports')).data).toMatchObject([{ name: 'other' }]);
  expect((await api.get('/v1/tools/shop_c')).version).toBe(1);
});

test('a model calls an imported tool', async () => {
  const { save, agent, turn } = await shopper();
  await save({ document: documentOf({ '/stock': get('stock', query('sku')) }) });
  await agent({ tools: ['shop_stock'] }, [calling('shop_stock', { sku: 'A1' }), 'In stock']);
  expect(await turn()).toMatchObject({ output: 'In stock', calls: [{ status: 'succeeded' }] });
  expect(shop.requests.map(({ url }) => url)).toEqual(['/v1/stock?sku=A1']);
});

test('bad input is refused by its field, and a secret that is still to be set is listed', async () => {
  const { attempt, save } = await shopper();
  const document = documentOf({ '/a': get('a') });
  const missing = await fakeEndpoint({ status: 404 });
  const cases: [object, string][] = [
    [{}, 'document is required'],
    [{ document: 'a: [' }, 'document cannot be read as YAML'],
    [{ document, api_key: 'plain-key' }, 'api_key must name a secret'],
    [{ document, exclude: ['typo'] }, 'exclude[0] matches no operation'],
    [{ document, base_url: 'https://{input.host}' }, 'base_url cannot let'],
    [{ url: 'file:///spec.yaml' }, 'url must be a URL'],
    [{ url: missing.url }, 'url cannot be read. The server answered 404'],
  ];
  for (const [fields, detail] of cases) {
    expect(await attempt(fields)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(detail) },
    });
  }
  await missing.stop();
  shop.published = ' '.repeat(32 * 1024 * 1024 + 1);
  expect((await attempt({ url: `${shop.url}/spec` })).status).toBe(413);
  expect((await save({ document, api_key: '{secrets.LATER}' })).missing_secrets).toEqual(['LATER']);
});
