import { useToolbus } from '../agents/stage';
import { deskOf, MOCK, refused, scripted } from './fixtures';

const toolbusStage = useToolbus({ env: { TOOLBUS_PUBLIC_URL: 'https://toolbus.example' } });

async function stage() {
  const t = await toolbusStage();
  const apply = (sections: object, fields: object = { draft: true }) =>
    t.api.send('POST', '/v1/import', { bundle: { format: 1, ...sections }, ...fields });
  return { ...t, apply, desk: await deskOf(t.api) };
}

const agent = (fields: object = {}) => ({ name: 'desk', model: 'main', ...fields });
const tool = (name: string, fields: object = {}) => ({ name, ...MOCK, description: 'New', ...fields });
const workflow = (name: string, node: object) => ({ name, nodes: [{ id: 'a', ...node }] });

test('a bundle saves its agents as drafts once, beside what nothing serves on', async () => {
  const { api, desk, apply } = await stage();
  await api.put('/v1/tools/old', MOCK);
  await desk.save({ prompt: 'A', tools: ['old'] });
  const bundle = {
    models: [{ name: 'main', ...scripted('Hi') }],
    tools: [tool('new')],
    agents: [agent({ prompt: 'B', tools: ['new'] }), agent({ name: 'fresh' })],
    suites: [{ name: 'checks', agent: 'fresh', cases: [] }],
  };
  const dry = await apply(bundle, { draft: true, dry_run: true });
  expect(await desk.history()).toBe('1');
  const { changes } = (await apply(bundle)).body;
  expect(changes).toEqual(dry.body.changes);
  const summary = (list) => list.map(({ name, action, version, draft }) => [name, action, version, draft]);
  expect(summary(changes)).toEqual([
    ['main', 'unchanged', 1, undefined],
    ['new', 'created', 1, undefined],
    ['desk', 'updated', 2, true],
    ['fresh', 'created', 1, true],
    ['checks', 'created', 1, undefined],
  ]);
  expect(changes[2].differences).toContainEqual({ field: 'prompt', before: 'A', after: 'B' });
  expect(summary((await apply(bundle)).body.changes).slice(2, 4)).toEqual([
    ['desk', 'unchanged', 2, true],
    ['fresh', 'unchanged', 1, true],
  ]);
  expect((await api.get('/v1/agents')).data).toMatchObject([{ name: 'desk', version: 1 }]);
  expect((await api.send('DELETE', '/v1/tools/old')).status).toBe(409);

  expect(summary((await apply(bundle, {})).body.changes).slice(2, 4)).toEqual([
    ['desk', 'updated', 2, undefined],
    ['fresh', 'created', 1, undefined],
  ]);
  expect(await desk.history()).toBe('1 2');
  await api.delete('/v1/tools/old');
});

test("an export that comes back as drafts makes none, and takes no draft's credential", async () => {
  const t = await stage();
  const shop = await t.tool('pay');
  const keyed = (authorization: string) => ({ tools: [{ name: 'pay', headers: { authorization } }] });
  await t.desk.save(keyed('first-key'));
  await t.api.put('/v1/phone-lines/front', { agent: 'desk', auth_token: 'token' });
  await t.desk.draft(keyed('second-key'));
  const exported = await t.api.get('/v1/export');
  const { changes } = (await t.apply(exported)).body;
  expect(changes.filter(({ action, draft }) => draft || action !== 'unchanged')).toEqual([]);
  expect(await t.desk.pending()).toBe(1);

  await t.desk.draft(keyed('second-key'));
  await t.apply({ agents: [{ ...exported.agents[0], prompt: 'B' }] });
  await t.desk.publish(3);
  await t.desk.mcp('tools/call', { name: 'pay', arguments: {} });
  expect(shop.requests[0].headers.authorization).toBe('first-key');
});

test('several versions of an agent all become drafts', async () => {
  const { desk, apply } = await stage();
  await desk.save();
  const agents = [agent({ version: 7, prompt: 'A' }), agent({ version: 8, prompt: 'B' })];
  await apply({ agents });
  await apply({ agents });
  expect([await desk.history(), await desk.serving(), await desk.pending()]).toEqual(['1 2d 3d', 1, 3]);
});

test('an item cannot make itself a draft', async () => {
  const { apply } = await stage();
  expect(await apply({ agents: [agent({ draft: true })] }, {})).toMatchObject(
    refused(400, 'bundle.agents[0].draft'),
  );
});

describe('a bundle of drafts', () => {
  const embedder = {
    name: 'embed',
    provider: 'openai-compatible',
    model: 'a',
    base_url: 'http://127.0.0.1:9',
  };
  const flow = { name: 'flow', target: { type: 'workflow', name: 'steps' } };
  const line = { name: 'front', agent: 'desk', auth_token: 'token' };

  async function serving(fields: object) {
    const t = await stage();
    const saved = await t.apply(
      {
        models: [
          { name: 'spare', ...scripted('Hi') },
          { name: 'backed', ...scripted('Hi'), fallbacks: ['spare'] },
        ],
        tools: [{ name: 'find', ...MOCK, tags: ['safe'] }, flow],
        workflows: [workflow('steps', { tool: 'find' })],
        agents: [agent(fields)],
        phone_lines: [line],
      },
      {},
    );
    expect(saved.status).toBe(200);
    return t;
  }

  const pinned = { name: 'find', version: 1 };
  const changedFind = { tools: [tool('find', { tags: ['safe'] })] };
  const inState = (tools) => ({ starting_state: 'a', states: [{ name: 'a', tools }] });

  test.each([
    ['its model', {}, { models: [{ name: 'main', ...scripted('New') }] }, 'model "main"'],
    ['a fallback', { model: 'backed' }, { models: [{ name: 'spare', ...scripted('New') }] }, 'model "spare"'],
    ['a tool', { tools: ['find'] }, changedFind, 'tool "find"'],
    ["a state's tool", inState(['find']), changedFind, 'tool "find"'],
    ['an opening tool', { tools: [pinned], on_start: ['find'] }, changedFind, 'tool "find"'],
    ["a workflow's tool", { model: undefined, workflow: 'steps' }, changedFind, 'tool "find"'],
    ['a tool behind a pinned one', { tools: [{ name: 'flow', version: 1 }] }, changedFind, 'tool "find"'],
    ['a tool behind a match', { tools: [{ match: 'fl*' }] }, changedFind, 'tool "find"'],
    [
      'a new match',
      { tools: [{ match: 'f*', search: true }] },
      { tools: [tool('fax')] },
      'add the tool "fax"',
    ],
    ['a match that leaves', { tools: [{ match: 'tag:safe' }] }, { tools: [tool('find')] }, 'tool "find"'],
    [
      "a pinned tool's tags",
      { tools: [pinned, { match: 'tag:safe', approval: true }] },
      { tools: [tool('find')] },
      'tool "find"',
    ],
    ['a built-in', { tools: ['end_call'] }, { tools: [tool('end_call')] }, 'add the tool "end_call"'],
    ['a phone line', {}, { phone_lines: [{ ...line, auth_token: 'other' }] }, 'phone line "front"'],
    [
      'the embedding model',
      { tools: [{ match: '*', search: true }] },
      { models: [embedder], tool_search: { embedding_model: 'embed' } },
      'bundle.tool_search',
    ],
  ])('is refused whole if it would change %s of what serves', async (_what, fields, sections, named) => {
    const { api, desk, apply } = await serving(fields);
    const before = await api.get('/v1/export');
    const reply = await apply({ ...sections, agents: [agent({ prompt: 'New' })] });
    expect(reply).toMatchObject(refused(409, named));
    expect(reply.body.detail).toContain('import without draft');
    expect([await api.get('/v1/export'), await desk.history()]).toEqual([before, '1']);
  });

  test('may change a tool that the serving agent pins', async () => {
    const { desk, apply } = await serving({ tools: [pinned, { match: 'tag:safe' }] });
    expect((await apply({ ...changedFind, agents: [agent({ tools: ['find'] })] })).status).toBe(200);
    expect(await desk.history()).toBe('1 2d');
  });

  test("may change the fallback of the serving agent's fallback", async () => {
    const { api, desk, apply } = await serving({});
    await api.put('/v1/models/first', { ...scripted('Hi'), fallbacks: ['backed'] });
    await desk.save({ model: 'first' });
    expect((await apply({ models: [{ name: 'spare', ...scripted('New') }] })).status).toBe(200);
  });

  test('may add an older version of a tool for a draft to pin', async () => {
    const { api, apply } = await serving({ tools: ['find'] });
    const tools = [tool('find', { version: 1 }), { name: 'find', version: 2, ...MOCK, tags: ['safe'] }];
    expect((await apply({ tools, agents: [agent({ tools: [pinned] })] })).status).toBe(200);
    expect((await api.get('/v1/agents/desk/versions/2')).tools).toEqual([{ name: 'find', version: 2 }]);
    expect(await api.get('/v1/tools/find')).not.toHaveProperty('description');
  });
});
