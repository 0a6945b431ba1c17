import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { connectBus } from '#bus';
import { Authenticate, CreateKey, newId, OPERATIONS, RecordAudit, ReportReceiverGone } from '#contracts';
import { CreateSubscription, CreateTenantKey, ResolveSetup, ToolOperations } from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { type Client, ensureBuilt, fakeDify, startToolbus } from '#testing';
import { useToolbus } from './agents/stage';

const stage = useToolbus(async () => {
  await ensureBuilt();
  return { services: ['gateway', 'registry'], ownPublicUrl: true };
});

const mock = (output: unknown = 1) => ({ mode: 'mock', mock: { output } });
const model = { provider: 'scripted', model: 'demo', options: { replies: [{ text: 'Hi' }] } };
const documentWith = (...ids: string[]) => ({
  openapi: '3.1.0',
  servers: [{ url: 'https://shop.example' }],
  paths: Object.fromEntries(ids.map((id) => [`/${id}`, { get: { operationId: id } }])),
});
const entriesOf = async (api: Client, query = '') => (await api.get(`/v1/audit?limit=200&${query}`)).data;
const summaryOf = ({ action, target, details }) =>
  [action, details?.kind, target, details?.version].filter(Boolean).join(' ');

async function twice(send: () => Promise<unknown>) {
  await send();
  await send();
}

/** Gives the entries that have been added since it was last called, oldest first. */
async function follow(api: Client) {
  const seen = new Set<string>();
  const added = async () => {
    const fresh = (await entriesOf(api)).filter(({ id }) => !seen.has(id));
    for (const { id } of fresh) seen.add(id);
    return fresh.reverse().map(summaryOf);
  };
  await added();
  return added;
}

async function busOf({ natsUrl }: { natsUrl: string }) {
  const { bus, close } = await connectBus({
    natsUrl,
    service: 'executor',
    log: createLog('silent'),
    tracing: new Tracing(),
    config: { natsReplicas: 1 },
  });
  const ask = (request, payload): Promise<any> => bus.request(request, payload);
  const callerOf = (key: string) =>
    ask(Authenticate, { key_sha256: createHash('sha256').update(key).digest('hex') });
  return { ask, callerOf, stop: close };
}

const relayed = (tenant_id: string, fields: object = {}, audit: object = {}) => ({
  id: newId(),
  tenant_id,
  occurred_at: '2020-05-04T10:00:00.000Z',
  audit: { action: 'calls.approve', target: newId(), author: { key_id: newId() }, ...audit },
  ...fields,
});

describe('what is recorded', () => {
  const definitions = {
    connectors: [{ type: 'key' }, { type: 'oauth2', preset: 'github', client_id: 'id' }],
    models: [model, { ...model, model: 'other' }],
    tools: [mock(1), mock(2)],
    agents: [{ model: 'main' }, { model: 'main', prompt: 'Be brief' }],
    workflows: ['a', 'b'].map((id) => ({ nodes: [{ id, model: 'main', prompt: 'Hi' }] })),
    'phone-lines': ['a', 'b'].map((auth_token) => ({ agent: 'desk', auth_token })),
    schedules: ['0 1 * * *', '0 2 * * *'].map((cron) => ({ cron, agent: 'desk', paused: true })),
  };

  test.each(Object.entries(definitions))('each change of %s, with its author', async (kinds, [one, two]) => {
    const { toolbus, api: owner } = await stage();
    await owner.put('/v1/models/main', model);
    await owner.put('/v1/agents/desk', { model: 'main' });
    const key = await owner.post('/v1/keys', { name: 'Deploy ✓' });
    const api = toolbus.client(key.api_key);
    const added = await follow(api);
    const path = `/v1/${kinds}/x`;
    const author = { key_id: key.id, key_name: 'Deploy ✓' };

    const first = await api.put(path, one, { 'Toolbus-Actor': 'editor-1' });
    expect(first.created_by).toEqual({ ...author, actor: 'editor-1' });
    // Sent back by another key, it is unchanged, and still the first one's.
    expect(await owner.put(path, first)).toEqual(first);
    expect((await api.send('PUT', path, two, { 'If-Match': '"9-9"' })).status).toBe(412);
    await api.put(path, { ...two, created_by: { key_id: newId(), actor: 'forged' } });
    await twice(() => api.post(`${path}/versions/1/restore`, {}, { 'Idempotency-Key': 'k' }));
    const { data: versions } = await api.get(`${path}/versions`);
    expect(versions.map(({ created_by }) => created_by)).toEqual([author, author, first.created_by]);
    await api.delete(path);
    expect((await api.send('DELETE', path)).status).toBe(404);

    const [resource, kind] = [kinds.replace('-', '_'), kinds.replace('-', ' ').slice(0, -1)];
    expect(await added()).toEqual([
      `${resource}.save ${kind} x 1`,
      `${resource}.save ${kind} x 2`,
      `${resource}.restore_version ${kind} x 3`,
      `${resource}.delete ${kind} x`,
    ]);
    expect(await entriesOf(api, 'actor=editor-1')).toMatchObject([{ ...first.created_by, target: 'x' }]);
  });

  test('a bundle gives an entry for each new version, and none if it is tried, refused or the same', async () => {
    const { api } = await stage();
    const added = await follow(api);
    const bundle = {
      format: 1,
      models: [{ name: 'main', ...model, created_by: { key_id: newId() } }],
      tools: [1, 2].map((version) => ({ name: 'find', version, ...mock(version) })),
      agents: [{ name: 'desk', model: 'main', tools: [{ name: 'find', version: 1 }] }],
    };
    await api.post('/v1/import', { bundle, dry_run: true });
    const broken = { ...bundle, agents: [{ name: 'desk', model: 'none' }] };
    expect((await api.send('POST', '/v1/import', { bundle: broken })).status).toBe(400);
    expect(await added()).toEqual([]);

    await twice(() => api.post('/v1/import', { bundle }));
    expect(await added()).toEqual(
      ['model main 1', 'tool find 1', 'tool find 2', 'agent desk 1'].map((each) => `bundles.import ${each}`),
    );
    const { key_id } = await api.get('/v1/account');
    expect((await api.get('/v1/models/main')).created_by).toEqual({ key_id });
    expect((await api.send('GET', '/v1/export')).text).not.toContain('created_by');

    expect((await api.send('DELETE', '/v1/tools/find')).status).toBe(409);
    await twice(() => api.post('/v1/agents/desk/refresh-tools'));
    expect(await added()).toEqual(['agents.refresh_tools agent desk 2']);
  });

  test('imports, the catalogue and Dify record what they change', async () => {
    const { api, using } = await stage();
    await api.put('/v1/models/main', model);
    const added = await follow(api);
    const shop = { name: 'shop', document: documentWith('a') };
    await api.post('/v1/imports/openapi', { ...shop, dry_run: true });
    await twice(() => api.post('/v1/imports/openapi', shop));
    await twice(() => api.post('/v1/imports/shop/refresh', { document: documentWith('a', 'b') }));
    await api.post('/v1/imports/openapi', { ...shop, exclude: ['a'] });
    await api.delete('/v1/imports/shop');
    expect(await added()).toEqual([
      'imports.openapi tool shop_a 1',
      'imports.openapi import shop',
      'imports.refresh tool shop_b 1',
      'imports.openapi import shop',
      'imports.delete import shop',
    ]);

    const retell = { agent: 'moved', model: 'main', llm: { general_prompt: 'Hello' } };
    await api.post('/v1/imports/retell', retell);
    const other = { ...retell, llm: { general_prompt: 'Other' } };
    expect((await api.send('POST', '/v1/imports/retell', other)).status).toBe(409);
    const install = (api_key: string) =>
      api.send('POST', '/v1/catalog/brave_search/install', { settings: { api_key } });
    expect([await install('a'), await install('a'), await install('b')].map(({ status }) => status)).toEqual([
      200, 200, 409,
    ]);
    expect(await added()).toEqual([
      'imports.retell agent moved 1',
      'catalog.install secret brave_search_api_key',
      'catalog.install tool search_brave 1',
    ]);

    const form: any[] = [{ 'text-input': { variable: 'city', label: 'City' } }];
    const dify = await using(fakeDify({ apiKey: 'app-key', form, run: () => ({}) }));
    await api.put('/v1/tools/flow', { target: { type: 'dify', url: `${dify.url}/v1`, api_key: 'app-key' } });
    await twice(() => api.post('/v1/tools/flow/refresh-parameters'));
    expect(await added()).toEqual(['tools.save tool flow 1', 'tools.refresh_parameters tool flow 2']);
  });

  test('secrets, keys and subscriptions are recorded without their values', async () => {
    const { toolbus, api, using } = await stage();
    const added = await follow(api);
    for (const value of ['MARK-1', 'MARK-1', 'MARK-2']) await api.put('/v1/secrets/SHOP', { value });
    await api.delete('/v1/secrets/SHOP');
    await api.put('/v1/tools/t', {
      target: { type: 'webhook', url: 'https://a.example/MARK', api_key: 'MARK' },
    });
    const key = await api.post('/v1/keys', { user: 'MARK-user', tools: ['t'] });
    await api.delete(`/v1/keys/${key.id}`);
    const hook = { url: 'https://a.example/MARK', events: ['turn.finished'] };
    const { id, secret } = await api.post('/v1/subscriptions', hook);
    for (const url of [hook.url, `${hook.url}-2`]) await api.patch(`/v1/subscriptions/${id}`, { url });
    const { ask } = await using(busOf(toolbus));
    await twice(() => ask(ReportReceiverGone, { tenant_id: api.id, id, url: `${hook.url}-2` }));
    await api.delete(`/v1/subscriptions/${id}`);

    expect(await added()).toEqual([
      ...['save', 'save', 'delete'].map((verb) => `secrets.${verb} secret SHOP`),
      'tools.save tool t 1',
      ...['create', 'delete'].map((verb) => `keys.${verb} ${key.id}`),
      ...['create', 'update', 'update', 'delete'].map((verb) => `subscriptions.${verb} ${id}`),
    ]);
    expect(await entriesOf(api, 'action=subscriptions.update')).toMatchObject([
      { key_id: null, details: { changed: ['enabled'], cause: 'receiver_gone' } },
      { details: { changed: ['url'] } },
    ]);
    const stored = JSON.stringify(await toolbus.sql('SELECT * FROM registry.audit_entries'));
    for (const hidden of ['MARK', secret, key.api_key]) expect(stored).not.toContain(hidden);
  });

  test('a request that is delivered twice is recorded once', async () => {
    const { toolbus, api, using } = await stage();
    const { ask, callerOf } = await using(busOf(toolbus));
    const added = await follow(api);
    const caller = await callerOf(api.apiKey);
    const requests = [
      [ToolOperations.save, { caller, params: { name: 't' }, body: mock() }],
      [ToolOperations.delete, { caller, params: { name: 't' } }],
      [CreateKey, { caller }],
      [CreateSubscription, { caller, body: { url: 'https://a.example', events: ['call.unknown'] } }],
      [CreateTenantKey, { params: { id: api.id } }],
    ].map(([operation, fields]) => [
      operation,
      { request_id: newId(), params: {}, query: {}, body: {}, ...fields },
    ]);
    for (const [operation, request] of [...requests, ...requests]) await ask(operation, request);
    expect((await added()).map((line) => line.split(' ')[0])).toEqual(requests.map(([{ id }]: any) => id));
  });

  test('a change whose entry cannot be written does not happen', async () => {
    const { toolbus, api } = await stage();
    await toolbus.sql("ALTER TABLE registry.audit_entries ADD CONSTRAINT faulty CHECK (target <> 'doomed')");
    try {
      expect((await api.send('PUT', '/v1/tools/doomed', mock())).status).toBe(500);
      expect((await api.send('PUT', '/v1/secrets/doomed', { value: 'x' })).status).toBe(500);
    } finally {
      await toolbus.sql('ALTER TABLE registry.audit_entries DROP CONSTRAINT faulty');
    }
    expect([(await api.get('/v1/tools')).data, (await api.get('/v1/secrets')).data]).toEqual([[], []]);
  });

  test('an author is no part of a setup, and an older version has none', async () => {
    const { toolbus, api, using } = await stage();
    const by = { 'Toolbus-Actor': 'editor-1' };
    await api.put('/v1/models/main', model, by);
    await api.put('/v1/tools/t', mock(), by);
    await api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 't' }] }, by);
    await api.put('/v1/agents/desk', { model: 'main', tools: ['t'] }, by);
    await api.put('/v1/agents/run', { workflow: 'flow' }, by);
    const { ask } = await using(busOf(toolbus));
    for (const agent of ['desk', 'run']) {
      const { setup } = await ask(ResolveSetup, { tenant_id: api.id, agent });
      expect([setup.agent.name, /created_by|editor-1/.test(JSON.stringify(setup))]).toEqual([agent, false]);
    }
    await toolbus.sql('UPDATE registry.versions SET created_by = NULL WHERE tenant_id = $1', [api.id]);
    expect(await api.get('/v1/tools/t')).not.toHaveProperty('created_by');
  });

  test('an import of 1,233 tools has an entry for each', async () => {
    const { api } = await stage();
    const ids = Array.from({ length: 1233 }, (_, n) => `op${n}`);
    await api.post('/v1/imports/openapi', { name: 'big', document: documentWith(...ids) });
    const targets: string[] = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await api.get(
        `/v1/audit?action=imports.openapi&limit=200${cursor && `&cursor=${cursor}`}`,
      );
      targets.push(...page.data.map(({ target }) => target));
      cursor = page.next_cursor;
    }
    expect(targets.reverse()).toEqual([...ids.map((id) => `big_${id}`), 'big']);
  }, 180_000);

  // A new operation fails this until someone has decided whether it is audited.
  test('every operation of the registry that writes is documented as audited or not', async () => {
    const page = await readFile(`${__dirname}/../../docs/audit.md`, 'utf8');
    const generic = (id: string) =>
      id.replace(
        /^(tools|agents|models|workflows|connectors|phone_lines|suites|schedules)\.(?=save|delete|restore)/,
        '<kind>.',
      );
    const writes = OPERATIONS.filter(({ owner, method }) => owner === 'registry' && method !== 'GET');
    expect(writes.map(({ id }) => generic(id)).filter((id) => !page.includes(`\`${id}\``))).toEqual([]);
  });
});

describe('users', () => {
  test('a digest is the same for one user of one tenant, even when its key is made in a race', async () => {
    const { toolbus, api, using } = await stage();
    const { api: other } = await stage();
    const { ask } = await using(busOf(toolbus));
    expect(await entriesOf(api, 'user=u1')).toEqual([]);
    const entries = [...Array(8).fill([api, 'u1']), [api, 'u2'], [other, 'u1']].map(([{ id }, user]) =>
      relayed(id, { user }),
    );
    await Promise.all(entries.map((entry) => ask(RecordAudit, { entries: [entry] })));
    await ask(RecordAudit, { entries: [relayed(newId(), { user: 'u1' }), ...entries] });
    await api.post('/v1/keys', { user: 'u1' });

    const found = [
      await entriesOf(api, 'user=u1'),
      await entriesOf(api, 'user=u2'),
      await entriesOf(other, 'user=u1'),
    ];
    expect(found.map((each) => each.length)).toEqual([9, 1, 1]);
    expect(new Set(found.flat().map(({ user_digest }) => user_digest)).size).toBe(3);
    expect((await api.get('/v1/secrets')).data).toEqual([]);
  });

  test('a user who is the actor, or the name of the key, is named only by the digest', async () => {
    const { toolbus, api, using } = await stage();
    const { ask } = await using(busOf(toolbus));
    await api.put('/v1/connectors/mail', { type: 'key' });
    const { api_key } = await api.post(
      '/v1/keys',
      { user: 'MARK', name: 'MARK' },
      { 'Toolbus-Actor': 'staff' },
    );
    const tokens = { access_token: 'hunter-22' };
    await toolbus.client(api_key).put('/v1/users/MARK/connections/mail', tokens, { 'Toolbus-Actor': 'MARK' });
    const author = { key_id: newId(), key_name: 'Backend', actor: 'MARK' };
    await ask(RecordAudit, { entries: [relayed(api.id, { user: 'MARK' }, { author })] });

    const entries = await entriesOf(api, 'user=MARK');
    const digest = entries[0].user_digest;
    expect(entries).toMatchObject([
      { actor: digest, key_name: digest },
      { actor: 'staff' },
      { actor: digest, key_name: 'Backend' },
    ]);
    expect(await entriesOf(api, 'actor=MARK')).toEqual([entries[0], entries[2]]);
    expect((await api.send('GET', '/v1/audit/csv')).text).not.toContain('MARK');
  });

  test('a digest outlives a rotation of the secret key', async () => {
    const services = ['gateway', 'registry'] as ['gateway', 'registry'];
    const first = await startToolbus({ services });
    const startWith = (env) => startToolbus({ services, env: { DATABASE_URL: first.databaseUrl, ...env } });
    const TOOLBUS_SECRET_KEY = 'a-second-key-of-sufficient-length-0123456789';
    try {
      const { apiKey, post } = await first.tenant();
      await post('/v1/keys', { user: 'u1' });
      const moving = { TOOLBUS_SECRET_KEY, TOOLBUS_PREVIOUS_SECRET_KEYS: first.env.TOOLBUS_SECRET_KEY };
      await (await startWith(moving)).stop();
      const rotated = await startWith({ TOOLBUS_SECRET_KEY });
      try {
        await rotated.client(apiKey).post('/v1/keys', { user: 'u1' });
        expect(await entriesOf(rotated.client(apiKey), 'user=u1')).toHaveLength(2);
      } finally {
        await rotated.stop();
      }
    } finally {
      await first.stop();
    }
  });
});

describe('reading', () => {
  test('filters combine, and both ends of a range are included', async () => {
    const { toolbus, api, using } = await stage();
    const { ask } = await using(busOf(toolbus));
    const key_id = newId();
    const times = ['03T23:59:59.999', '04T00:00:00.000', '04T23:59:59.999', '05T00:00:00.000'];
    const entries = times.map((time, n) =>
      relayed(
        api.id,
        { occurred_at: `2020-05-${time}Z` },
        { target: `t${n}`, ...(n % 2 && { action: 'calls.reject', author: { key_id, actor: "o'; --%" } }) },
      ),
    );
    await ask(RecordAudit, { entries });
    const targets = async (query: string) => (await entriesOf(api, query)).map(({ target }) => target).join();
    expect(await targets('from=2020-05-04&to=2020-05-04')).toBe('t2,t1');
    expect(await targets('from=2020-05-04T02:00:00%2B02:00&to=2020-05-05T00:00:00Z')).toBe('t3,t2,t1');
    expect(await targets(`key_id=${key_id.toUpperCase()}`)).toBe('t3,t1');
    expect(await targets(`actor=${encodeURIComponent("o'; --%")}&to=2020-05-04`)).toBe('t1');
    expect(await targets('action=calls.approve&target=t2')).toBe('t2');
    expect(await entriesOf((await stage()).api, 'target=t2')).toEqual([]);

    const unfit = [
      'from=yesterday',
      'to=2020-02-30',
      'from=0000-01-01',
      'from=2020-05-04T10:00:00',
      'from=2020-05-05&to=2020-05-04',
      'cursor=abc',
      'key_id=7',
    ];
    for (const query of unfit) {
      const { status, body } = await api.send('GET', `/v1/audit?${query}`);
      expect([query, status, body.errors[0].field]).toEqual([query, 400, /(\w+)=[^=]*$/.exec(query)![1]]);
    }
  });

  test('it takes the read scope, and no method changes it', async () => {
    const { toolbus, api } = await stage();
    const clientWith = async (fields: object) => toolbus.client((await api.post('/v1/keys', fields)).api_key);
    const refused = [{ scopes: ['define', 'run'] }, { user: 'u1' }, { tools: ['*'] }];
    for (const path of ['/v1/audit', '/v1/audit/csv']) {
      for (const fields of refused)
        expect((await (await clientWith(fields)).send('GET', path)).status).toBe(403);
      expect((await (await clientWith({ scopes: ['read'] })).send('GET', path)).status).toBe(200);
    }
    const before = await entriesOf(api);
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE']) {
      for (const path of ['/v1/audit', `/v1/audit/${before[0].id}`])
        expect([404, 405]).toContain((await api.send(method, path, {})).status);
    }
    expect(await entriesOf(api)).toEqual(before);
  });

  test('the CSV file holds text that a spreadsheet does not run', async () => {
    const { toolbus, api } = await stage();
    const key = await api.post('/v1/keys', { name: '=SUM(1,"2");@x' });
    await toolbus.client(key.api_key).put('/v1/tools/-t', mock(), { 'Toolbus-Actor': '+1' });
    const [{ at, id }] = await entriesOf(api);
    const { text, headers } = await api.send('GET', '/v1/audit/csv?action=tools.save&actor=');
    expect(headers['content-type']).toContain('text/csv');
    expect(text.split('\r\n')).toEqual([
      'at,action,target,key_id,key_name,actor,user_digest,details,id',
      `${at},tools.save,'-t,${key.id},"'=SUM(1,""2"");@x",'+1,,"{""kind"":""tool"",""version"":1}",${id}`,
      '',
    ]);
    expect((await api.send('GET', '/v1/audit/csv?action=none')).text.split('\r\n')).toHaveLength(2);
  });

  test('the CSV file is whole up to its limit, and refused past it', async () => {
    const { toolbus, api } = await stage();
    const insert = (action: string, count: number, details: string | null = null) =>
      toolbus.sql(
        `INSERT INTO registry.audit_entries (id, tenant_id, at, action, target, details)
         SELECT gen_random_uuid(), $1, '2020-05-04'::timestamptz + n / 3000 * interval '1 ms', $2, n, $4
         FROM generate_series(1, $3::int) n`,
        [api.id, action, count, details],
      );
    const download = (action: string) => api.send('GET', `/v1/audit/csv?action=${action}`);
    await insert('many', 100_000);
    const lines = (await download('many')).text.split('\r\n').slice(1, -1);
    expect([lines.length, new Set(lines.map((line) => line.split(',')[2])).size]).toEqual([100_000, 100_000]);

    await insert('many', 1);
    await insert('large', 300, JSON.stringify({ tools: 'x'.repeat(60_000) }));
    for (const action of ['many', 'large']) {
      const { status, body } = await download(action);
      expect([status, body.detail]).toEqual([413, expect.stringContaining('from and to')]);
    }
  }, 180_000);
});
