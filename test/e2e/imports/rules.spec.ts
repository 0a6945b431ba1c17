import { fakeEndpoint } from '#testing';
import { object, string } from '../agents/stage';
import { actions, get, json, query, useShop } from './shop';

const { shop, documentOf, shopper } = useShop();

const WRITES = ['POST *', 'PUT *', 'PATCH *', 'DELETE *'];
const hiding = (value: unknown) => ({ default: value, visible: false });
const refusal = (status: number, detail: string) => ({
  status,
  body: { detail: expect.stringContaining(detail) },
});

test('rules apply in order, and to operations that a refresh adds', async () => {
  const { api, save, refresh, read } = await shopper();
  const paths = {
    '/orders': { get: { operationId: 'list', tags: ['orders'] }, post: { operationId: 'add' } },
    '/search': { post: { operationId: 'search', tags: ['orders', 'two\nlines'] } },
  };
  const rules = [
    { match: WRITES, approval: true, tags: ['write'], retry: { max_attempts: 1 } },
    { match: 'search', approval: false, idempotent: true, retry: { backoff_ms: 5 } },
  ];
  const report = await save({ document: documentOf(paths), rules });
  expect(report.notes).toEqual(['rules[0]: no chosen operation matches "PUT *", "PATCH *", "DELETE *".']);
  expect(report.tools.map((tool: any) => tool.rules)).toEqual([undefined, [0], [0, 1]]);
  expect(report.tools[2].notes).toEqual([expect.stringContaining('A tag is changed')]);
  expect(await read('search')).toMatchObject({
    approval: false,
    idempotent: true,
    retry: { max_attempts: 1, backoff_ms: 5 },
    tags: ['orders', 'two lines', 'write'],
  });
  const list = await read('list');
  expect([list.tags, list.approval]).toEqual([['orders'], undefined]);

  await refresh({ document: documentOf({ ...paths, '/all': { delete: { operationId: 'wipe' } } }) });
  for (const tool of ['shop_add', 'shop_wipe'])
    expect((await api.post('/v1/calls', { tool, arguments: {} })).status).toBe('awaiting_approval');
  expect(shop.requests).toEqual([]);
});

test("changed rules reach every tool, and a user's edit stays with a note", async () => {
  const { save, edit, read } = await shopper();
  const document = documentOf({ '/a': get('a'), '/b': get('b'), '/c': get('c') });
  await save({ document, rules: [{ match: '*', approval: true, outputs: { hidden: ['cost'] } }] });
  await edit('shop_a', { approval: undefined, outputs: undefined });
  await edit('shop_b', { outputs: { hidden: ['cost', 'mine'] } });

  const rules = [{ match: '*', approval: true, outputs: { hidden: ['cost', 'margin'] } }];
  const report = await save({ document, rules });
  expect(report.tools.map((tool: any) => tool.notes)).toEqual([
    ['Your edit overrides what a rule sets: approval, outputs.hidden.'],
    [],
    [],
  ]);
  const settings = async () =>
    (await Promise.all(['a', 'b', 'c'].map(read))).map((tool) => [tool.approval, tool.outputs?.hidden]);
  expect(await settings()).toEqual([
    [undefined, ['margin']],
    [true, ['cost', 'mine', 'margin']],
    [true, ['cost', 'margin']],
  ]);
  expect(Object.values(actions(await save({ document, rules })))).toEqual(Array(3).fill('unchanged'));

  await save({ document });
  expect(await settings()).toEqual([
    [undefined, undefined],
    [undefined, ['mine']],
    [undefined, undefined],
  ]);
});

test('importing again without the rules says what they no longer guard', async () => {
  const { save } = await shopper();
  const document = documentOf({ '/a': get('a', query('tenant')) });
  await save({ document, rules: [{ match: '*', approval: true, inputs: { tenant: hiding('north') } }] });
  expect((await save({ document })).tools[0].notes).toEqual([
    'The rules no longer set approval, inputs.tenant.',
  ]);
});

test('a rule hides a parameter wherever it is sent, with a secret, and passes over tools without it', async () => {
  const { api, save, sent, read } = await shopper();
  const header = { name: 'TENANT', in: 'header', schema: string };
  const document = documentOf({
    '/a': {
      post: {
        operationId: 'a',
        parameters: [query('tenant'), header],
        requestBody: json(object({ tenant: string })),
      },
    },
    '/b': get('b'),
  });
  const rules = [{ match: '*', inputs: { tenant: hiding('{secrets.TENANT}') } }];
  expect((await save({ document, rules })).missing_secrets).toEqual(['TENANT']);
  await api.put('/v1/secrets/TENANT', { value: 'north-1' });
  expect(await sent('shop_a', { body_tenant: 'other' })).toMatchObject({
    url: '/v1/a?tenant=north-1',
    headers: { tenant: 'north-1' },
    text: '{"tenant":"north-1"}',
  });
  expect((await read('b')).inputs).toBeUndefined();
});

test('an operation that a rule does not fit is skipped, and if it has a tool nothing is saved', async () => {
  const { save, attempt, names } = await shopper();
  const document = documentOf({
    '/a': get('a', query('tenant')),
    '/b': get('b', query('tenant', { type: 'integer' })),
    '/c': {
      post: { operationId: 'c', requestBody: json({ type: 'array', items: object({ tenant: string }) }) },
    },
  });
  const rules = [{ match: '*', inputs: { tenant: hiding('north') } }];
  expect((await save({ document, rules })).skipped).toMatchObject([
    { id: 'b', reason: expect.stringMatching(/rules\[0\].*inputs\.tenant\.default does not fit/) },
    { id: 'c', reason: expect.stringContaining('inside the one parameter that holds the body') },
  ]);
  expect(await names()).toEqual(['shop_a']);

  await save({ document });
  expect(await attempt({ document, rules })).toMatchObject(
    refusal(409, '"shop_b" would stay without its rules'),
  );
  expect((await save({ document, rules, include: ['a'] })).notes).toEqual([
    expect.stringContaining('not chosen: shop_b, shop_c.'),
  ]);
});

test('a refresh cannot take a tool out of the reach of a rule', async () => {
  const { save, refresh, read } = await shopper();
  const documentWith = (tag: string, ...parameters: object[]) =>
    documentOf({ '/a': { get: { operationId: 'a', tags: [tag], parameters } } });
  const rules = [
    { match: 'tag:admin', approval: true },
    { match: '*', inputs: { tenant: hiding('north') } },
  ];
  await save({ document: documentWith('admin', query('tenant')), rules });
  expect(await refresh({ document: documentWith('staff', query('tenant')) })).toMatchObject(
    refusal(409, 'no longer set approval for the tool "shop_a"'),
  );
  expect(await refresh({ document: documentWith('admin', query('account')) })).toMatchObject(
    refusal(409, 'no longer set inputs.tenant'),
  );
  expect((await refresh({ document: documentWith('admin') })).body.notes).toEqual([
    'rules[1].inputs.tenant is not a parameter of any tool that the rule matches.',
  ]);
  expect(await read('a')).toMatchObject({ version: 2, approval: true });
});

test.each<[object, string]>([
  [{}, 'rules[0] sets nothing'],
  [{ mode: 'mock' }, 'rules[0].mode cannot be mock'],
  [{ inputs: { tennant: hiding('a') } }, 'rules[0].inputs.tennant is not a parameter'],
  [
    { inputs: { tenant: { default: '{secrets.A}' } } },
    'rules[0].inputs.tenant.default cannot use {secrets.A}',
  ],
  [{ inputs: { tenant: hiding('{connections.none}') } }, 'needs the connector "none"'],
  [{ approval: { when: { type: 'text' } } }, 'rules[0].approval.when'],
  [{ outputs: { hidden: ['a..b'] } }, 'rules[0].outputs has "a..b"'],
])('the rule %j is refused', async (rule, detail) => {
  const { attempt, names } = await shopper();
  const document = documentOf({ '/a': get('a', query('tenant')) });
  expect(await attempt({ document, rules: [{ match: '*', ...rule }] })).toMatchObject(refusal(400, detail));
  expect(await names()).toEqual([]);
});

test('rules apply to the tools of an MCP server', async () => {
  const { api, using } = await shopper();
  const tools = ['read_file', 'write_file'].map((name) => ({ name, inputSchema: object({}) }));
  const results: Record<string, object> = {
    initialize: {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 'a', version: '1' },
    },
    'tools/list': { tools },
  };
  const server = await using(
    fakeEndpoint(({ body }) => {
      if (body?.id === undefined) return { status: 202 };
      const result = results[body.method];
      const error = { code: -32601, message: 'Method not found' };
      return { body: { jsonrpc: '2.0', id: body.id, ...(result ? { result } : { error }) } };
    }),
  );
  await api.post('/v1/imports/mcp', {
    name: 'fs',
    url: server.url,
    rules: [{ match: 'write_*', approval: true }],
  });
  expect((await api.get('/v1/tools')).data.map((tool: any) => tool.approval)).toEqual([undefined, true]);
});

test("a tool that was imported without tags gets them once, beside its user's own", async () => {
  const { save, edit, refresh, read } = await shopper();
  await save({ document: documentOf({ '/a': get('a') }) });
  await edit('shop_a', { approval: true, tags: ['mine'] });
  const document = documentOf({ '/a': { get: { operationId: 'a', tags: ['orders'] } } });
  for (const action of ['updated', 'unchanged'])
    expect((await refresh({ document })).body.tools).toMatchObject([{ action, notes: [] }]);
  expect(await read('a')).toMatchObject({ approval: true, tags: ['mine', 'orders'] });
});
