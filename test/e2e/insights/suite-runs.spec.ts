import { calling, useToolbus } from '../agents/stage';
import { CALL_PRICE, folded, idsOf, insights, listed, MODEL_PRICE, PLANS } from './stage';

const stage = useToolbus({ env: { TOOLBUS_PLANS: PLANS } });

test("leaves a suite's run out of insights and of every list, unless asked for", async () => {
  const t = await stage();
  await t.tool('refund');
  await t.agent(
    { tools: ['refund'] },
    ({ messages }) => (messages.at(-1).role === 'tool' ? 'Done.' : calling('refund')),
    MODEL_PRICE,
  );
  const real = await t.turn();
  const cases = [{ name: 'refunds', turns: [{ input: 'Hello' }], results: [{ tool: 'refund', output: 1 }] }];
  await t.api.put('/v1/suites/checks', { agent: 'agent', cases });
  const run = await t.api.post('/v1/suite-runs', { suite: 'checks' });
  await folded(t.toolbus);

  for (const resource of ['calls', 'turns', 'conversations']) {
    const runsOf = async (query = {}) =>
      (await listed(t.api, resource, query)).map((each) => each.suite_run_id);
    expect([await runsOf(), await runsOf({ include_tests: true })]).toEqual([
      [undefined],
      [run.id, undefined],
    ]);
  }
  expect(await listed(t.api, 'calls', { conversation_id: run.cases[0].conversation_id })).toHaveLength(1);
  expect((await insights(t.api)).totals).toMatchObject({
    calls: { count: 1 },
    turns: { count: 1 },
    cost_micros: CALL_PRICE + real.usage.model_cost_micros,
  });
  const billed = await t.usage(({ tool_calls, model_calls }) => tool_calls === 1 && model_calls === 4);
  expect((await insights(t.api, { include_tests: true })).totals).toMatchObject({
    calls: { count: 2, cost_micros: CALL_PRICE },
    turns: { count: 2 },
    cost_micros: billed.tool_cost_micros + billed.model_cost_micros,
  });
});

test("never lists a test's workflow among the runs", async () => {
  const t = await stage();
  await t.tool('refund');
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'only', tool: 'refund' }] });
  await t.api.put('/v1/agents/agent', { workflow: 'flow' });
  const real = await t.api.post('/v1/workflow-runs', { workflow: 'flow' });
  const cases = [{ name: 'refunds', turns: [{ input: 'Hello' }], results: [{ tool: 'refund', output: 1 }] }];
  await t.api.put('/v1/suites/checks', { agent: 'agent', cases });

  expect((await t.api.post('/v1/suite-runs', { suite: 'checks' })).cases[0].status).toBe('passed');

  expect(idsOf(await listed(t.api, 'workflow-runs'))).toEqual([real.id]);
});
