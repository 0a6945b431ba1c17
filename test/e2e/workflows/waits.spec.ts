import { LIMITS } from '#contracts';
import { gate, until } from '#testing';
import { useWorkshop } from './workshop';

const workshop = useWorkshop();
const HOUR_MS = 3_600_000;
const pauseThenSend = (wait: object) => [
  { id: 'pause', wait },
  { id: 'send', tool: 'send', needs: ['pause'] },
];

test('a short wait is waited for, and a time that is past goes on at once', async () => {
  const t = await workshop();
  await t.tool('send');
  await t.save([
    { id: 'past', wait: { until: '2001-01-01T09:00:00+02:00' } },
    ...pauseThenSend({ ms: '{input.value}' }),
  ]);
  const { status, body: run } = await t.api.send('POST', '/v1/workflow-runs', {
    workflow: 'flow',
    input: { value: 300 },
  });
  expect([status, run.status, run.wait_until]).toEqual([200, 'succeeded', undefined]);
  expect(run.nodes.past).toEqual({
    status: 'succeeded',
    output: null,
    wait_until: '2001-01-01T07:00:00.000Z',
  });
  expect(Date.parse(run.nodes.pause.wait_until) - Date.parse(run.created_at)).toBe(300);
  expect(Date.parse(run.calls[0].created_at)).toBeGreaterThanOrEqual(Date.parse(run.nodes.pause.wait_until));
});

test('a long wait is answered with 202, is not swept, and ends when it is cancelled', async () => {
  const t = await workshop();
  const endpoint = await t.tool('send');
  await t.tool('first');
  await t.save([
    { id: 'first', tool: 'first' },
    { id: 'pause', wait: { ms: HOUR_MS }, needs: ['first'] },
    pauseThenSend({})[1]!,
  ]);
  const { status, body: run } = await t.api.send('POST', '/v1/workflow-runs', { workflow: 'flow' });
  expect([status, run.status, run.nodes.pause.status]).toEqual([202, 'running', 'running']);
  expect(Date.parse(run.wait_until)).toBeGreaterThanOrEqual(Date.parse(run.created_at) + HOUR_MS);
  const times = `SELECT sweep_at, wake_at FROM orchestrator.conversations WHERE id = '${run.conversation_id}'`;
  expect(await t.toolbus.sql(times)).toEqual([{ sweep_at: null, wake_at: new Date(run.wait_until) }]);

  const cancelled = await t.api.post(`/v1/workflow-runs/${run.id}/cancel`, {});
  expect([cancelled.status, cancelled.nodes.pause.status, cancelled.wait_until]).toEqual([
    'cancelled',
    'cancelled',
    undefined,
  ]);
  expect([await t.toolbus.sql(times), endpoint.requests]).toEqual([[{ sweep_at: null, wake_at: null }], []]);

  await t.api.put('/v1/agents/agent', { workflow: 'flow' });
  const turn = await t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hello' });
  expect([turn.status, turn.body.workflow.wait_until]).toEqual([202, expect.any(String)]);
  const messages = [{ role: 'user', content: 'Hello' }];
  const { choices } = await t.api.post('/openai/v1/chat/completions', { model: 'agent', messages });
  expect(choices[0].message.content).toMatch(/^This waits until .* Do not ask again/);
});

test('a run whose nested workflow waits long is answered with 202 too, and can be cancelled', async () => {
  const t = await workshop();
  await t.save([{ id: 'pause', wait: { ms: HOUR_MS } }], {}, 'inner');
  await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' } });
  await t.save([{ id: 'inner', tool: 'inner' }]);
  const { status, body: run } = await t.api.send('POST', '/v1/workflow-runs', { workflow: 'flow' });
  expect([status, run.wait_until]).toEqual([202, expect.any(String)]);
  await t.api.post(`/v1/workflow-runs/${run.id}/cancel`, {});
  expect((await t.ended(run)).status).toBe('cancelled');
});

test.each([
  ['ms', -1, 'a whole number'],
  ['ms', LIMITS.waitMs + 1, '366 days'],
  ['ms', undefined, 'a whole number'],
  ['until', 'tomorrow', 'a time with its offset'],
  ['until', '9999-01-01T00:00:00Z', 'may last 366 days'],
])('a wait whose %s is %j fails with the cause', async (field, value, cause) => {
  const t = await workshop();
  await t.tool('send');
  await t.save(pauseThenSend({ [field]: '{input.value}' }));
  expect(await t.run({ value })).toMatchObject({
    status: 'failed',
    calls: [],
    nodes: { pause: { status: 'failed', error: { message: expect.stringContaining(cause) } } },
  });
});

test('a failure beside a wait ends the run at once', async () => {
  const t = await workshop();
  await t.tool('send', {}, { status: 400 });
  await t.save([
    { id: 'pause', wait: { ms: HOUR_MS } },
    { id: 'send', tool: 'send' },
  ]);
  expect(await t.run()).toMatchObject({ status: 'failed', nodes: { pause: { status: 'cancelled' } } });
});

test("after a wait, the tenant's limits are those of now", async () => {
  const t = await workshop();
  const held = gate();
  await t.tool('first', {}, () => held.wait().then(() => ({ body: {} })));
  const endpoint = await t.tool('send');
  await t.save([
    { id: 'first', tool: 'first' },
    { id: 'pause', wait: { ms: 1 }, needs: ['first'] },
    pauseThenSend({})[1]!,
  ]);
  const run = await t.run({}, { wait: false });
  await held.reached;
  await t.toolbus.operator.send('PATCH', `/v1/tenants/${t.api.id}`, { limits: { tool_calls_per_month: 0 } });
  held.open();
  expect((await t.ended(run)).nodes.send.error.code).toBe('budget_exceeded');
  expect(endpoint.requests).toEqual([]);
});

test("a nested workflow's wait ends, and in a suite's run it passes at once", async () => {
  const t = await workshop();
  await t.tool('send');
  await t.save(pauseThenSend({ ms: '{vars.ms}' }));
  await t.api.put('/v1/tools/nested', { target: { type: 'workflow', name: 'flow' } });
  const call = await t.api.post('/v1/calls', { tool: 'nested', variables: { ms: 100 } });
  expect([call.status, call.output]).toEqual(['succeeded', { ok: true }]);

  await t.api.put('/v1/agents/agent', { workflow: 'flow', variables: { ms: HOUR_MS } });
  const turns = [{ input: 'Hi', expect: { calls: [{ tool: 'send' }] } }];
  const results = [{ tool: 'send', output: {} }];
  await t.api.put('/v1/suites/suite', { agent: 'agent', cases: [{ name: 'Sends', turns, results }] });
  const { id } = await t.api.post('/v1/suite-runs', { suite: 'suite' });
  const ended = await until("the suite's run to end", async () => {
    const suiteRun = await t.api.get(`/v1/suite-runs/${id}`);
    return suiteRun.finished_at && suiteRun;
  });
  expect(ended.status).toBe('passed');
});
