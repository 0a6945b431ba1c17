import { calling, offered } from '../agents/stage';
import { useSuites } from '../suites/stage';
import { MOCK, refused } from './fixtures';

const stage = useSuites();
const CASES = [{ name: 'answers', turns: [{ input: 'Hi' }] }];

test("a draft searches its own patterns' tools, also while its agent has nothing else", async () => {
  const t = await stage();
  await t.api.put('/v1/tools/old_parcel', { ...MOCK, description: 'Track a parcel' });
  await t.api.put('/v1/tools/new_parcel', { ...MOCK, description: 'Track a parcel' });
  const model = await t.agent({ tools: [{ match: 'old_*', search: true }] }, () => 'Done');
  const body = { model: 'fake', tools: [{ match: 'new_*', search: true }] };
  for (const agent of ['agent', 'fresh']) await t.api.put(`/v1/agents/${agent}?draft=true`, body);

  for (const fields of [{ agent_version: 2 }, {}, { agent: 'fresh', agent_version: 1 }])
    await t.turn({ input: 'Track my parcel', ...fields });
  expect(model.requests.map((request) => offered(request).filter((name) => name !== 'search_tools'))).toEqual(
    [['new_parcel'], ['old_parcel'], ['new_parcel']],
  );
});

test('an open conversation follows publishing and rolling back, and no draft', async () => {
  const t = await stage();
  const model = await t.agent({ prompt: 'First' }, () => 'Done');
  const turn = await t.turn();
  await t.api.put('/v1/agents/agent?draft=true', { model: 'fake', prompt: 'Second' });
  await t.next(turn);
  for (const version of [2, 1]) {
    await t.api.post('/v1/agents/agent/publish', { version });
    await t.next(turn);
  }
  const prompts = model.requests.map(({ messages }) => /First|Second/.exec(messages[0].content)?.[0]);
  expect(prompts).toEqual(['First', 'First', 'Second', 'First']);
});

test("a workflow's node and a hand-off take no draft", async () => {
  const t = await stage();
  const model = await t.agent({ handoffs: ['fresh'] }, [calling('handoff_to_fresh'), 'Still here']);
  const unasked = await t.model('unasked', []);
  for (const agent of ['agent', 'fresh'])
    await t.api.put(`/v1/agents/${agent}?draft=true`, { model: 'unasked' });
  await t.api.put('/v1/workflows/ask', { nodes: [{ id: 'a', agent: 'agent', prompt: 'Hi' }] });
  await t.api.put('/v1/agents/outer', { workflow: 'ask' });
  expect((await t.turn({ agent: 'outer' })).status).toBe('completed');
  expect([model.requests.length, unasked.requests.length]).toEqual([2, 0]);
});

test('a model that stands in has no fallbacks', async () => {
  const t = await stage();
  const own = await t.agent({}, () => 'Done');
  const down = await t.model('down', () => ({ error: { status: 503 } }), {
    fallbacks: ['fake'],
    patience_ms: 0,
  });
  await t.suite(CASES);
  expect((await t.run({ model: 'down' })).status).toBe('error');
  expect([down.requests.length > 0, own.requests.length]).toEqual([true, 0]);
});

test('no model can stand in for a workflow', async () => {
  const t = await stage();
  await t.agent({}, []);
  await t.api.put('/v1/workflows/steps', { nodes: [{ id: 'a', tool: 'end_call' }] });
  await t.api.put('/v1/agents/agent', { workflow: 'steps' });
  await t.suite(CASES);
  expect(await t.api.send('POST', '/v1/suite-runs', { suite: 'suite', model: 'fake' })).toMatchObject(
    refused(400, 'runs the workflow "steps" and has no model'),
  );
});
