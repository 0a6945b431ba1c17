import fc from 'fast-check';
import { etagOf } from '#contracts';
import { useToolbus } from '../agents/stage';
import { times } from '../calls/call-fixtures';
import { deskOf, MOCK, refused, scripted } from './fixtures';

const toolbusStage = useToolbus({ env: { TOOLBUS_PUBLIC_URL: 'https://toolbus.example' } });

async function stage() {
  const t = await toolbusStage();
  return { ...t, desk: await deskOf(t.api) };
}

describe('a draft', () => {
  test('shows only among the versions, and serves once it is published', async () => {
    const { api, desk } = await stage();
    await api.put('/v1/models/next', scripted('Hello from the draft'));
    await api.put('/v1/tools/find', MOCK);
    const first = (await desk.save()).body;
    const views = async () => ({
      read: await api.get(desk.path),
      list: await api.get('/v1/agents'),
      exported: await api.get('/v1/export'),
      tools: (await desk.mcp('tools/list')).body,
      found: await api.post('/v1/tool-search', { query: 'find', agent: 'desk' }),
      output: (await api.post('/v1/turns', { agent: 'desk', input: 'Hi' })).output,
    });
    const before = await views();

    const saved = await desk.draft({ model: 'next', tools: ['find'] });
    expect(saved).toMatchObject({ status: 200, body: { version: 2, draft: true } });
    expect(await views()).toEqual(before);
    expect((await api.get(`${desk.path}/versions`)).data).toEqual([saved.body, first]);
    expect(await api.get(`${desk.path}/versions/2`)).toEqual(saved.body);
    expect((await api.get('/v1/agents?include_drafts=true')).data).toEqual([saved.body]);

    const { draft, ...served } = saved.body;
    const published = await desk.publish(2);
    expect([published.body, published.headers.etag]).toEqual([served, etagOf(served)]);
    expect(await views()).toMatchObject({
      read: served,
      exported: { agents: [{ version: 2 }] },
      tools: { result: { tools: [{ name: 'find' }] } },
      found: { data: [{ name: 'find' }] },
      output: 'Hello from the draft',
    });
    expect(await desk.history()).toBe('1 2');
  });

  test('is no agent by itself, but has versions, a suite and a deletion', async () => {
    const { api, desk } = await stage();
    expect([(await desk.draft()).status, (await desk.draft({ prompt: 'B' })).status]).toEqual([201, 200]);
    await api.put('/v1/agents/other', { model: 'main' });
    const replies = await Promise.all([
      api.send('GET', desk.path),
      api.send('GET', '/openai/v1/models/desk'),
      api.send('POST', `${desk.path}/refresh-tools`, {}),
      api.send('POST', '/v1/turns', { agent: 'desk', input: 'Hi' }),
      api.send('POST', '/v1/tool-search', { agent: 'desk', query: 'x' }),
      api.send('POST', '/openai/v1/chat/completions', {
        model: 'desk',
        messages: [{ role: 'user', content: 'Hi' }],
      }),
    ]);
    expect(replies.map(({ status }) => status)).toEqual(Array(6).fill(404));
    expect((await api.get('/v1/agents?limit=1')).data).toMatchObject([{ name: 'other' }]);
    expect((await api.get('/openai/v1/models')).data).toMatchObject([{ id: 'other' }]);
    expect((await api.get('/v1/export')).agents).toMatchObject([{ name: 'other' }]);
    expect([
      await api.send('PUT', '/v1/workflows/ask', { nodes: [{ id: 'a', agent: 'desk', prompt: 'Hi' }] }),
      await api.send('PUT', '/v1/phone-lines/front', { agent: 'desk', auth_token: 'token' }),
    ]).toMatchObject(Array(2).fill(refused(400, 'has only drafts; publish one first')));

    await api.put('/v1/suites/checks', { agent: 'desk', cases: [] });
    await api.delete('/v1/suites/checks');
    expect(await desk.history()).toBe('1d 2d');
    await api.delete(desk.path);
    expect((await api.send('GET', `${desk.path}/versions`)).status).toBe(404);
    await desk.draft();
    expect(await desk.save({ prompt: 'C' })).toMatchObject({ status: 201, body: { version: 2 } });
  });

  test('lends a hand-off neither its description nor its answers', async () => {
    const t = await stage();
    await t.desk.save({ description: 'Serves' });
    await t.api.put('/v1/models/next', scripted('From the draft'));
    await t.desk.draft({ description: 'Drafted', model: 'next' });
    const model = await t.agent({ handoffs: ['desk'] }, [
      { calls: [{ name: 'handoff_to_desk', arguments: {} }] },
    ]);
    expect((await t.turn()).output).toBe('Hi');
    expect(model.requests[0].tools[0].function.description).toContain('Serves');
  });

  test('is checked as a save is, and cannot be asked for in the body', async () => {
    const { api, desk } = await stage();
    expect(await desk.draft({ tools: ['gone'] })).toMatchObject(refused(400, 'tools[0]'));
    expect(await desk.save({ draft: true })).toMatchObject(refused(400, '?draft=true'));
    expect((await api.send('PUT', '/v1/tools/one?draft=true', MOCK)).status).toBe(400);
    const { body } = await desk.draft();
    expect((await desk.save(body)).body).toEqual({ ...body, draft: undefined });
  });

  test('keeps nothing from being deleted or changed, and frees nothing that serves', async () => {
    const { api, desk } = await stage();
    const parameters = (name: string) => ({ type: 'object', properties: { [name]: { type: 'string' } } });
    for (const name of ['old', 'new'])
      await api.put(`/v1/tools/${name}`, { ...MOCK, parameters: parameters('id') });
    await desk.save({ tools: ['old'] });
    await desk.draft({ tools: [{ name: 'new', inputs: { id: { visible: false, default: 'x' } } }] });
    expect((await api.send('DELETE', '/v1/tools/old')).status).toBe(409);

    await api.put('/v1/tools/new', { ...MOCK, parameters: parameters('key') });
    expect(await desk.publish(2)).toMatchObject(refused(409, 'can no longer serve: tools[0].inputs.id'));
    await api.put('/v1/tools/new', { ...MOCK, parameters: parameters('id') });
    await desk.publish(2);
    expect((await api.send('DELETE', '/v1/tools/new')).status).toBe(409);
    await api.delete('/v1/tools/old');
    expect(await desk.publish(1)).toMatchObject(refused(409, '"old"'));
    expect(await desk.serving()).toBe(2);
  });

  test('is left behind by refresh-tools and restore, which take the next free number', async () => {
    const { api, desk } = await stage();
    await api.put('/v1/tools/find', MOCK);
    await desk.save({ prompt: 'A', tools: [{ name: 'find', version: 1 }] });
    await desk.draft({ prompt: 'B' });
    await api.put('/v1/tools/find', { ...MOCK, description: 'New' });
    expect(await api.post(`${desk.path}/refresh-tools`, {})).toMatchObject({ version: 3, prompt: 'A' });
    expect(await api.post(`${desk.path}/versions/1/restore`, {})).toMatchObject({ version: 4 });
    expect(await desk.history()).toBe('1 2d 3 4');
    expect(await api.post(`${desk.path}/versions/2/restore`, {})).toMatchObject({ version: 2 });
    expect(await desk.history()).toBe('1 2 3 4');
  });
});

test.each(['/v1/models/next', '/v1/tools/pay', '/v1/secrets/KEY'])(
  'a version whose %s has gone is not published',
  async (path) => {
    const t = await stage();
    await t.api.put('/v1/models/next', scripted('Hi'));
    await t.api.put('/v1/secrets/KEY', { value: 'a-secret-value' });
    await t.tool('pay');
    await t.desk.draft({ model: 'next', tools: [{ name: 'pay', headers: { 'x-shop': '{secrets.KEY}' } }] });
    await t.api.delete(path);
    expect(await t.desk.publish(1)).toMatchObject(refused(409, `"${path.split('/').at(-1)}"`));
    expect(await t.desk.history()).toBe('1d');
  },
);

test('any order of saves, drafts and publishing gives the versions that the rules say', async () => {
  const step = fc.record({ action: fc.constantFrom('save', 'draft', 'draft', 'publish'), n: fc.nat(3) });
  const { api, desk } = await stage();
  const property = fc.asyncProperty(fc.array(step, { minLength: 12, maxLength: 12 }), async (steps) => {
    await api.send('DELETE', desk.path);
    const versions: { n: number; draft: boolean }[] = [];
    let [serving, pending] = [0, 0];
    for (const { action, n } of steps) {
      if (action === 'publish' && versions.length === 0) continue;
      let version =
        versions[serving - 1]?.n === n ? serving : versions.findIndex((v) => v.draft && v.n === n) + 1;
      if (action === 'publish') version = (n % versions.length) + 1;
      if (version === 0) [version, pending] = [versions.push({ n, draft: true }), 0];
      if (action === 'draft') pending = version === serving ? 0 : version;
      else {
        versions[version - 1].draft = false;
        [serving, pending] = [version, pending === version ? 0 : pending];
      }

      const reply = await (action === 'publish' ? desk.publish(version) : desk[action]({ prompt: `${n}` }));
      expect([reply.body.version, await desk.serving(), await desk.pending(), await desk.history()]).toEqual([
        version,
        serving || undefined,
        pending || serving,
        versions.map(({ draft }, index) => `${index + 1}${draft ? 'd' : ''}`).join(' '),
      ]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 12 });
});

test('drafts and saves at once get a number each, and equal drafts share one', async () => {
  const { desk } = await stage();
  const replies = await times(20, (index) => desk[index % 2 ? 'draft' : 'save']({ prompt: `${index}` }));
  expect(new Set(replies.map(({ body }) => body.version)).size).toBe(20);
  const equal = await times(10, (index) =>
    desk.draft(index % 2 ? { prompt: 'A', greeting: 'B' } : { greeting: 'B', prompt: 'A' }),
  );
  expect(equal.map(({ body }) => body.version)).toEqual(Array(10).fill(21));
});

describe('stored credentials', () => {
  async function withShop() {
    const t = await stage();
    const shop = await t.tool('pay');
    return {
      ...t,
      keyed: (authorization: string, prompt = 'A') => ({
        prompt,
        tools: [{ name: 'pay', headers: { authorization } }],
      }),
      async sentKey() {
        await t.desk.mcp('tools/call', { name: 'pay', arguments: {} });
        return shop.requests.at(-1)!.headers.authorization;
      },
    };
  }

  test('of a draft reach no call until it serves, and a rollback brings back the earlier ones', async () => {
    const { desk, keyed, sentKey } = await withShop();
    await desk.save(keyed('first-key'));
    expect((await desk.draft(keyed('second-key'))).text).not.toContain('second-key');
    await desk.draft(keyed('second-key'));
    expect((await desk.draft(keyed('first-key'))).body.version).toBe(1);
    expect([await desk.history(), await sentKey()]).toEqual(['1 2d', 'first-key']);
    expect((await desk.publish(2)).text).not.toContain('second-key');
    expect(await sentKey()).toBe('second-key');
    await desk.publish(1);
    expect(await sentKey()).toBe('first-key');
  });

  test('stay with the draft when it is edited, and with the serving version when that is', async () => {
    const { desk, keyed, sentKey } = await withShop();
    await desk.save(keyed('first-key'));
    await desk.draft(keyed('second-key'));
    await desk.draft(keyed('[redacted]', 'B'));
    await desk.save(keyed('[redacted]', 'C'));
    expect(await sentKey()).toBe('first-key');
    await desk.publish(3);
    expect(await sentKey()).toBe('second-key');
  });

  test('are those of the version that the client read', async () => {
    const { desk, keyed, sentKey } = await withShop();
    await desk.save(keyed('first-key'));
    const second = await desk.draft(keyed('second-key', 'B'));
    expect((await desk.save(second.body)).body.version).toBe(2);
    const third = await desk.draft(keyed('third-key'));
    await desk.save(keyed('[redacted]', 'C'), { 'if-match': third.headers.etag });
    expect(await sentKey()).toBe('third-key');
  });

  test('that were replaced do not come back with a save that looks like an old draft', async () => {
    const { desk, keyed, sentKey } = await withShop();
    await desk.draft(keyed('leaked-key', 'B'));
    await desk.save(keyed('second-key'));
    await desk.save(keyed('[redacted]', 'B'));
    expect([await desk.history(), await sentKey()]).toEqual(['1d 2 3', 'second-key']);
  });
});

describe('a condition', () => {
  const over = ({ headers }) => ({ 'if-match': headers.etag });

  test("on a draft's save keeps two editors apart, and a draft fails no other change's", async () => {
    const { desk } = await stage();
    const first = await desk.save();
    const second = await desk.draft({ prompt: 'A' }, over(first));
    expect(await desk.draft({ prompt: 'B' }, over(first))).toMatchObject(
      refused(412, 'has a draft that you have not read, version 2'),
    );
    expect((await desk.draft({ prompt: 'B' }, over(second))).body.version).toBe(3);
    expect((await desk.save({ prompt: 'C' }, over(second))).status).toBe(412);
    const fourth = await desk.save({ prompt: 'C' }, over(first));
    expect((await desk.publish(3, {}, over(first))).status).toBe(412);
    expect((await desk.publish(3, {}, over(fourth))).status).toBe(200);
  });

  test('of absence counts drafts only for a draft', async () => {
    const { desk } = await stage();
    const absent = { 'if-none-match': '*' };
    const replies = [await desk.draft({}, absent), await desk.draft({}, absent), await desk.save({}, absent)];
    expect(replies.map(({ status }) => status)).toEqual([201, 412, 201]);
  });

  test("with a key does not give a draft's answer to a save", async () => {
    const { desk } = await stage();
    const headers = { 'if-none-match': '*', 'idempotency-key': 'k' };
    await desk.draft({}, headers);
    expect((await desk.save({}, headers)).status).toBe(422);
  });
});

test('publishing is audited, needs define, and is not done again by a late repeat', async () => {
  const { api, desk } = await stage();
  await desk.save();
  await desk.draft({ prompt: 'A' });
  const first = await desk.publish(2, {}, { 'idempotency-key': 'k' });
  await desk.publish(2);
  await desk.publish(1);
  expect((await desk.publish(2, {}, { 'idempotency-key': 'k' })).body).toEqual(first.body);
  expect(await desk.serving()).toBe(1);
  expect(await desk.publish(3)).toMatchObject(refused(404, 'version 3'));
  const { api_key } = await api.post('/v1/keys', { scopes: ['run', 'read'] });
  expect((await desk.publish(2, {}, { authorization: `Bearer ${api_key}` })).status).toBe(403);

  const entries = (await api.get('/v1/audit?target=desk')).data.reverse();
  expect(entries.map(({ action, details }) => [action, details])).toEqual([
    ['agents.save', { kind: 'agent', version: 1 }],
    ['agents.save', { kind: 'agent', version: 2, draft: true }],
    ['agents.publish', { kind: 'agent', version: 2, previous_version: 1 }],
    ['agents.publish', { kind: 'agent', version: 1, previous_version: 2 }],
  ]);
});
