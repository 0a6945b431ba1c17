import { newId } from '#contracts';
import { useToolbus } from './agents/stage';

const stage = useToolbus();
const mock = { mode: 'mock', mock: { output: 1 } };
const model = { provider: 'scripted', model: 'demo', options: { replies: [{ text: 'Hi' }] } };

test.each([{ tools: ['a*'] }, { agents: [] }, { user: 'ü/1' }])(
  'a key with %j cannot define',
  async (restrictions) => {
    const { toolbus, api } = await stage();
    const refused = await api.send('POST', '/v1/keys', { ...restrictions, scopes: ['define', 'run'] });
    expect([refused.status, refused.body.errors[0].field]).toEqual([400, 'scopes']);

    const { api_key, ...key } = await api.post('/v1/keys', restrictions);
    expect(key).toMatchObject({ ...restrictions, scopes: ['run', 'approve', 'read'] });
    expect((await api.get('/v1/keys')).data).toContainEqual(key);
    expect(await toolbus.client(api_key).get('/v1/account')).toMatchObject(restrictions);

    const definer = toolbus.client((await api.post('/v1/keys', { scopes: ['define'] })).api_key);
    const { status, body } = await definer.send('POST', '/v1/keys', restrictions);
    expect([status, body.detail]).toEqual([403, expect.stringContaining('run, approve or read')]);
  },
);

test('a key with lists reads only what they name, in full pages', async () => {
  const { toolbus, api } = await stage();
  for (const name of ['a', 'crm_find', 'crm_pay', 'crmXpay', 'm', 'z', 'z.z'])
    await api.put(`/v1/tools/${name}`, mock);
  await api.put('/v1/models/main', model);
  await api.put('/v1/agents/desk', { model: 'main' });
  const clientWith = async (fields: object) => toolbus.client((await api.post('/v1/keys', fields)).api_key);
  const names = ({ data }) => data.map(({ name }) => name);

  const limited = await clientWith({ tools: ['crm_*', 'z'] });
  const first = await limited.get('/v1/tools?limit=2');
  const second = await limited.get(`/v1/tools?limit=2&cursor=${first.next_cursor}`);
  expect([names(first), names(second), second.next_cursor]).toEqual([['crm_find', 'crm_pay'], ['z'], null]);
  expect(names(await limited.get('/v1/agents'))).toEqual([]);
  for (const rest of ['', '/versions', '/versions/1']) {
    const paths = ['tools/z', 'tools/crmXpay', 'tools/none', 'agents/desk'];
    const replies = await Promise.all(paths.map((path) => limited.send('GET', `/v1/${path}${rest}`)));
    expect(replies.map(({ status }) => status)).toEqual([200, 403, 403, 403]);
  }
  expect((await limited.send('POST', '/v1/tool-previews', {})).status).toBe(403);

  expect(names(await (await clientWith({ agents: ['d*k'] })).get('/v1/agents'))).toEqual(['desk']);
  expect(names(await (await clientWith({ user: 'u1' })).get('/v1/tools'))).toHaveLength(7);
});

test('a faulty name in a list is refused with the rule for it', async () => {
  const { api } = await stage();
  const { body } = await api.send('POST', '/v1/keys', { tools: ['crm/*'] });
  expect(body.detail).toMatch(/^tools\[0] must be 1 to 128 of letters/);
});

test("the operator issues a key with every scope, and the tenant's log shows it", async () => {
  const { toolbus, api } = await stage();
  const path = `/v1/tenants/${api.id}/keys`;
  const key = await toolbus.operator.post(path, { name: 'Recovery' }, { 'Toolbus-Actor': 'support-1' });
  const recovered = toolbus.client(key.api_key);
  expect(await recovered.get('/v1/account')).toMatchObject({
    tenant: { id: api.id },
    scopes: ['define', 'run', 'approve', 'read'],
  });
  expect((await api.get('/v1/audit?action=tenants.create_key')).data).toMatchObject([
    { target: key.id, key_id: null, key_name: null, actor: 'support-1' },
  ]);
  expect((await api.send('POST', path, {})).status).toBe(403);
  expect((await toolbus.operator.send('POST', `/v1/tenants/${newId()}/keys`, {})).status).toBe(404);
});

test("erasing a user ends that user's keys and their browser tokens, and no others", async () => {
  const { toolbus, api } = await stage();
  await api.put('/v1/models/main', model);
  await api.put('/v1/agents/desk', { model: 'main' });
  const key = await api.post('/v1/keys', { user: 'MARK', name: 'Key of MARK' });
  const kept = await api.post('/v1/keys', { user: 'other' });
  const own = toolbus.client(key.api_key);
  const { id } = await own.post('/v1/conversations', { agent: 'desk' });
  const { token } = await own.post(`/v1/conversations/${id}/tokens`, {});

  await api.delete('/v1/users/MARK');
  const statusWith = async (bearer: string) =>
    (await toolbus.client(bearer).send('GET', '/v1/account')).status;
  expect(await Promise.all([key.api_key, token, kept.api_key].map(statusWith))).toEqual([401, 401, 200]);
  expect(JSON.stringify(await toolbus.sql('SELECT * FROM registry.api_keys'))).not.toContain('MARK');
  const { data } = await api.get('/v1/audit?user=MARK');
  expect(data.map(({ action }) => action)).toEqual(['users.delete', 'keys.create']);
});

test('a deleted tenant gets no new key', async () => {
  const { toolbus, api } = await stage();
  await toolbus.operator.delete(`/v1/tenants/${api.id}`);
  expect((await toolbus.operator.send('POST', `/v1/tenants/${api.id}/keys`, {})).status).toBe(404);
});

describe('a repeat of a request that shows a secret', () => {
  const repeatable = { 'idempotency-key': 'once' };
  const hook = { url: 'https://a.example/hook', events: ['turn.finished'] };

  test('makes no second key, subscription or tenant, even at once', async () => {
    const { toolbus, api } = await stage();
    const twice = async (client, path: string, body: object) => {
      const replies = await Promise.all([1, 2].map(() => client.send('POST', path, body, repeatable)));
      expect(replies.map(({ status }) => status)).toEqual([201, 201]);
      const [first, second] = replies.map((reply) => reply.body);
      expect({ ...second, api_key: first.api_key }).toEqual(first);
      for (const { api_key } of [first, second])
        if (api_key) await toolbus.client(api_key).get('/v1/account');
    };
    await twice(api, '/v1/keys', { name: 'mine' });
    await twice(toolbus.operator, `/v1/tenants/${api.id}/keys`, { name: 'issued' });
    await twice(api, '/v1/subscriptions', hook);
    await twice(toolbus.operator, '/v1/tenants', { name: 'Once', plan: 'master' });
    const names = (await api.get('/v1/keys')).data.map(({ name }) => name);
    expect(names.sort()).toEqual(['issued', 'mine', undefined]);
    expect((await api.get('/v1/subscriptions')).data).toHaveLength(1);
    expect((await api.get('/v1/audit?action=keys.create')).data).toHaveLength(1);
  });

  test.each([
    ['/v1/keys', {}],
    ['/v1/subscriptions', hook],
  ])('to %s shows it to no other key, nor late, and undoes no removal', async (path, body) => {
    const { toolbus, api } = await stage();
    const send = (client = api, more = {}) => client.send('POST', path, { ...body, ...more }, repeatable);
    const colleague = toolbus.client((await api.post('/v1/keys', {})).api_key) as typeof api;
    const made = [await send(), await send(api, { name: 'other' }), await send(colleague)];
    await api.delete(`${path}/${made[0].body.id}`);
    expect(await send()).toMatchObject({ status: 409, body: { detail: expect.stringContaining('removed') } });
    await toolbus.sql(`UPDATE registry.receipts SET expires_at = now() WHERE tenant_id = '${api.id}'`);
    made.push(await send(colleague));
    expect(made.map(({ status }) => status)).toEqual([201, 201, 201, 201]);
    expect(new Set(made.map((reply) => reply.body.id)).size).toBe(4);
  });
});
