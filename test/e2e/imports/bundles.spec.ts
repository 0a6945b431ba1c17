import { actions, get, query, useShop } from './shop';

const { shop, documentOf, shopper } = useShop();

const changesOf = ({ changes }: any) =>
  changes.map(({ kind, name, action }: any) => `${kind} ${name} ${action}`);
const isUnchanged = ({ changes }: any) => changes.every(({ action }: any) => action === 'unchanged');
const described = (summary: string, ...parameters: object[]) =>
  documentOf({
    '/a': { get: { operationId: 'a', summary, parameters } },
    '/b': { get: { operationId: 'b', summary, parameters }, delete: { operationId: 'wipe' } },
  });

/** A tenant with an import whose tool `shop_a` is edited, and that tenant's export. */
async function exporter() {
  const source = await shopper();
  shop.published = described('First', query('tenant'));
  await source.api.put('/v1/secrets/DOCS', { value: 'docs-value' });
  await source.save({
    url: `${shop.url}/spec`,
    document_headers: { 'X-Token': '{secrets.DOCS}' },
    rules: [{ match: 'DELETE *', approval: true }],
  });
  await source.edit('shop_a', { description: 'Mine', inputs: { tenant: { default: 't', visible: false } } });
  return { source, bundle: await source.api.get('/v1/export') };
}

test('an import travels, and the other tenant refreshes it with the edits kept', async () => {
  const { source, bundle } = await exporter();
  expect(isUnchanged(await source.api.post('/v1/import', { bundle }))).toBe(true);
  const { api, refresh, read } = await shopper();

  const preview = await api.post('/v1/import', { bundle, dry_run: true });
  expect((await api.get('/v1/imports')).data).toEqual([]);
  const report = await api.post('/v1/import', { bundle });
  expect(report).toEqual({ ...preview, dry_run: false });
  expect([changesOf(report).at(-1), report.missing_secrets]).toEqual(['import shop created', ['DOCS']]);
  expect(isUnchanged(await api.post('/v1/import', { bundle }))).toBe(true);
  expect((await api.get('/v1/export')).imports).toEqual(bundle.imports);
  const audited = (await api.get('/v1/audit')).data.filter(({ target }: any) => target === 'shop');
  expect(audited).toMatchObject([{ action: 'bundles.import' }]);

  await api.put('/v1/secrets/DOCS', { value: 'docs-value' });
  expect(Object.values(actions((await refresh()).body))).toEqual(Array(3).fill('unchanged'));
  shop.published = described('Second', query('tenant'), query('page'));
  expect(actions((await refresh()).body)).toEqual({
    shop_a: 'updated',
    shop_b: 'updated',
    shop_wipe: 'unchanged',
  });
  expect(await read('a')).toMatchObject({
    description: 'Mine',
    inputs: { tenant: { visible: false } },
    parameters: { properties: { page: {} } },
  });
  expect((await read('b')).description).toBe('Second');
});

test('what is edited in the bundle itself survives a refresh, in either tenant', async () => {
  const { source, bundle } = await exporter();
  const tool = bundle.tools.find(({ name }: any) => name === 'shop_b');
  Object.assign(tool, { description: 'By hand', approval: true, inputs: { tenant: { default: 't' } } });
  tool.target.url += '?debug=1';
  const target = await shopper();
  await target.api.put('/v1/secrets/DOCS', { value: 'docs-value' });
  shop.published = described('Second', query('tenant'), query('page'));

  for (const { api, refresh, read } of [source, target]) {
    await api.post('/v1/import', { bundle });
    expect(isUnchanged(await api.post('/v1/import', { bundle }))).toBe(true);
    expect((await refresh()).status).toBe(200);
    expect(await read('b')).toMatchObject({
      description: 'By hand',
      approval: true,
      target: { url: tool.target.url, placements: { page: { in: 'query' } } },
    });
  }
});

test('a bundle from before a refresh cannot take back the approval that its own rule set', async () => {
  const { api, save, refresh, read } = await shopper();
  const document = described('First');
  await save({ document });
  const bundle = await api.get('/v1/export');
  bundle.imports[0].settings.rules = [{ match: 'DELETE *', approval: true }];
  await api.post('/v1/import', { bundle });
  await refresh({ document });

  const { status, body } = await api.send('POST', '/v1/import', { bundle });
  expect([status, (await read('wipe')).approval]).toEqual([409, true]);
  expect(body.detail).toMatch(/approval.*shop_wipe/);

  bundle.tools.find(({ name }: any) => name === 'shop_wipe').approval = true;
  await api.post('/v1/import', { bundle });
  expect(actions((await refresh({ document })).body).shop_wipe).toBe('unchanged');
  delete bundle.imports[0].settings.rules;
  delete bundle.tools.find(({ name }: any) => name === 'shop_wipe').approval;
  await api.post('/v1/import', { bundle });
  expect((await read('wipe')).approval).toBeUndefined();
});

test('an import that is written by hand makes its tools at its first refresh', async () => {
  const { api, refresh, names } = await shopper();
  const imports = [{ name: 'shop', type: 'openapi', settings: { base_url: shop.url } }];
  const report = await api.post('/v1/import', { bundle: { format: 1, imports } });
  expect(report.notes).toEqual([expect.stringContaining('at its next refresh')]);
  await refresh({ document: documentOf({ '/a': get('a') }) });
  expect(await names()).toEqual(['shop_a']);
});

const tool = { name: 't', mode: 'mock', mock: { output: 1 } };
const owning = (name: string, owned: string) => ({
  name,
  type: 'openapi',
  settings: {},
  tools: [{ name: owned, operation: 'GET /t', digests: {} }],
});
test.each<[object[], string]>([
  [[{ name: 'a', type: 'mcp', settings: {} }], 'bundle.imports[0].settings.url'],
  [[{ name: 'a', type: 'openapi', settings: { api_key: 'literal' } }], 'bundle.imports[0].settings.api_key'],
  [
    [{ name: 'a', type: 'openapi', settings: { rules: [{ match: '*' }] } }],
    'bundle.imports[0].settings.rules[0]',
  ],
  [[{ name: 'a', type: 'openapi', settings: { api_key: '{connections.c}' } }], 'bundle.imports[0].settings'],
  [[owning('a', 't'), owning('a', 't')], 'bundle.imports[1].name'],
  [[owning('a', 't'), owning('b', 't')], 'bundle.imports[1].tools[0].name'],
  [[owning('a', 'absent')], 'bundle.imports[0].tools[0].name'],
])('faulty imports %# refuse the whole bundle', async (imports, field) => {
  const { api, names } = await shopper();
  const { status, body } = await api.send('POST', '/v1/import', {
    bundle: { format: 1, tools: [tool], imports },
  });
  expect([status, body.errors]).toMatchObject([400, [{ field }]]);
  expect([await names(), (await api.get('/v1/imports')).data]).toEqual([[], []]);
});

test('phone lines, the embedding model and patterns travel, without secrets', async () => {
  const { api: source, agent, tool: saveTool } = await shopper();
  await saveTool('find', { tags: ['orders'] });
  await agent({ tools: [{ match: 'tag:orders', search: true }] }, []);
  await source.put('/v1/phone-lines/desk', { agent: 'agent', auth_token: 'twilio-value' });
  await source.put('/v1/models/embed', { provider: 'openai-compatible', model: 'e', base_url: shop.url });
  await source.put('/v1/tool-search/settings', { embedding_model: 'embed' });
  const { text, body: bundle } = await source.send('GET', '/v1/export');
  expect(text).not.toContain('twilio-value');
  expect(isUnchanged(await source.post('/v1/import', { bundle }))).toBe(true);

  const { api, toolbus } = await shopper();
  const report = await api.post('/v1/import', { bundle });
  expect(changesOf(report).slice(-2)).toEqual(['phone line desk created', 'tool search settings updated']);
  expect(report.missing_secrets).toContainEqual(expect.stringMatching(/^phone_line_desk_auth_token_/));
  expect(isUnchanged(await api.post('/v1/import', { bundle }))).toBe(true);
  expect((await api.get('/v1/tool-search/settings')).embedding_model).toBe('embed');
  expect((await api.post('/v1/tool-search', { agent: 'agent', query: 'find' })).data).toMatchObject([
    { name: 'find' },
  ]);
  const ring = await fetch(`${toolbus.url}/twilio/${api.id}/desk`, {
    method: 'POST',
    body: new URLSearchParams(),
  });
  expect(ring.status).toBe(409);
});
