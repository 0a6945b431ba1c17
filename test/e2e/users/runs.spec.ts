import { fakeEndpoint, until } from '#testing';
import { calling, contents, object, string, useToolbus } from '../agents/stage';

const stage = useToolbus();
const ids = ({ data }: any) => data.map(({ id }: any) => id);

async function workshop() {
  const t = await stage();
  const note = await t.tool('note', { parameters: object({ who: string }) });
  const nodes = [{ id: 'note', tool: 'note', arguments: { who: '{system.user}' } }];
  await t.api.put('/v1/workflows/flow', { nodes, output: '{system.user}' });
  return {
    ...t,
    noted: () => note.requests.map(({ body }) => body.who),
    run: (fields: object = {}) => t.api.post('/v1/workflow-runs', { workflow: 'flow', ...fields }),
    key: async (restrictions: object) =>
      t.toolbus.client((await t.api.post('/v1/keys', { scopes: ['run', 'read'], ...restrictions })).api_key),
  };
}

test("a run and a node's test are for their user, who is listed and notified of", async () => {
  const t = await workshop();
  const hook = await t.using(fakeEndpoint());
  await t.api.post('/v1/subscriptions', { url: hook.url, events: ['workflow_run.finished'] });
  const run = await t.run({ user: 'ann' });
  const tested = await t.api.post('/v1/workflows/flow/nodes/note/test', { user: 'bob' });
  const nobodys = await t.run();

  expect([run.user, run.output, tested.user, nobodys.output]).toEqual(['ann', 'ann', 'bob', null]);
  expect(t.noted()).toEqual(['ann', 'bob', undefined]);
  expect(ids(await t.api.get('/v1/workflow-runs?user=ann'))).toEqual([run.id]);
  expect((await hook.received(3)).find(({ body }) => body.data.run_id === run.id)!.body.data.user).toBe(
    'ann',
  );
});

test('nested workflows, agent nodes and model nodes inherit the user, and count as one request of theirs', async () => {
  const t = await workshop();
  await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  const model = await t.agent({ prompt: 'You help {system.user}.', tools: ['run_flow'] }, [
    calling('run_flow'),
    'Ran.',
    'Summary.',
  ]);
  const nodes = [
    { id: 'ask', agent: 'agent', prompt: 'Go' },
    { id: 'sum', model: 'fake', prompt: 'Sum up for {system.user}: {nodes.ask}' },
  ];
  await t.api.put('/v1/workflows/outer', { nodes });
  await t.api.put('/v1/users/ann', { limits: { requests_per_minute: 1 } });

  const run = await t.run({ workflow: 'outer', user: 'ann' });

  expect([run.output, t.noted()]).toEqual(['Summary.', ['ann']]);
  expect(contents(model.requests[0].messages)[0]).toBe('system: You help ann.');
  expect(contents(model.requests[2].messages)).toEqual(['user: Sum up for ann: Ran.']);
  await until('their usage', async () => (await t.api.get('/v1/usage?user=ann')).model_calls === 3);
  expect((await t.api.send('POST', '/v1/workflow-runs', { workflow: 'flow', user: 'ann' })).status).toBe(429);
});

test('the workflow behind a standalone call, and an agent that is a workflow, run for the user', async () => {
  const t = await workshop();
  await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  await t.api.put('/v1/agents/agent', { workflow: 'flow' });
  const call = await t.api.post('/v1/calls', { tool: 'run_flow', user: 'ann' });
  const turn = await t.turn({ user: 'bob' });
  expect([call.output, turn.output, t.noted()]).toEqual(['ann', 'bob', ['ann', 'bob']]);
});

test("a key with a user has only that user's runs, and a key with lists has none", async () => {
  const t = await workshop();
  const [ann, listed] = [await t.key({ user: 'ann' }), await t.key({ agents: ['*'], tools: ['*'] })];
  const own = await ann.post('/v1/workflow-runs', { workflow: 'flow' });
  const statusesFor = (client: typeof ann, { id, conversation_id }: any) =>
    Promise.all(
      [
        client.send('GET', `/v1/workflow-runs/${id}`),
        client.send('POST', `/v1/workflow-runs/${id}/cancel`),
        client.send('GET', `/v1/turns/${id}`),
        client.send('GET', `/v1/conversations/${conversation_id}`),
      ].map(async (reply) => (await reply).status),
    );

  for (const other of [await t.run({ user: 'bob' }), await t.run()])
    expect(await statusesFor(ann, other)).toEqual([404, 404, 404, 404]);
  expect(ids(await ann.get('/v1/workflow-runs'))).toEqual([own.id]);
  expect(await statusesFor(ann, own)).toEqual([200, 200, 200, 200]);
  expect(await statusesFor(listed, own)).toEqual([403, 403, 403, 403]);
});
