import { gate, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { folded, insights, listed } from './stage';

const stage = useToolbus();

test('counts once the running and queued work of a user who is erased, and keeps nothing of theirs', async () => {
  const t = await stage();
  const thinking = gate();
  await t.tool('refund', { approval: true });
  await t.agent({ tools: ['refund'] }, [calling('refund'), { text: 'Hi.', hold: thinking }]);
  await t.turn({ user: 'ann-4711' });
  const running = await t.turn({ user: 'ann-4711', wait: false });
  await thinking.reached;
  await t.next(running, { wait: false });
  await t.api.post('/v1/calls', { tool: 'refund', user: 'ann-4711' });

  await t.api.delete('/v1/users/ann-4711');
  await until('the calls to go', async () => (await listed(t.api, 'calls')).length === 0);
  await until('the request to stop', async () => (await insights(t.api)).totals.model_calls.count === 2);
  thinking.open();
  await folded(t.toolbus);

  const { calls, turns, model_calls } = (await insights(t.api)).totals;
  expect([calls, turns, model_calls].map(({ outcomes }) => outcomes)).toEqual([
    { cancelled: 2 },
    { cancelled: 3 },
    { succeeded: 1, cancelled: 1 },
  ]);
  expect(await listed(t.api, 'turns')).toEqual([]);
  const rows = await t.toolbus.sql(
    'TABLE executor.insight_rollups UNION ALL TABLE orchestrator.insight_rollups',
  );
  expect(JSON.stringify(rows)).not.toContain('ann-4711');
});

test("folds a model's odd names and an absurd price, and keeps none of its text", async () => {
  const t = await stage();
  const odd = 'ann\u0000\ud800';
  await t.tool('order', { parameters: { ...object({ sku: string }), additionalProperties: false } });
  const most = Number.MAX_SAFE_INTEGER;
  const price = { input_micros_per_million_tokens: most, output_micros_per_million_tokens: most };
  await t.agent({ tools: ['order'] }, [calling(odd), calling('order', { [odd]: 1 }), 'Done.'], { price });

  const turn = await t.turn();
  await folded(t.toolbus);

  const { totals, data } = await insights(t.api);
  expect(data.map(({ tool, calls }) => [tool, calls.error_codes])).toEqual([
    [null, { unknown_tool: 1 }],
    ['order', { invalid_arguments: 1 }],
  ]);
  expect(totals).toMatchObject({
    refused_parameters: [{ tool: 'order', parameter: '(unknown)', count: 1 }],
    cost_micros: turn.usage.model_cost_micros,
  });
});
