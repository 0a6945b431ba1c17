import { gate, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { times } from '../calls/call-fixtures';
import { folded, insights, listed, MODEL_PRICE, PLANS } from './stage';

const TURNS = 12;
const stage = useToolbus({ replicas: { orchestrator: 2, executor: 2 }, env: { TOOLBUS_PLANS: PLANS } });

test('counts each call, turn and request to a model once, although the replicas that held them were killed', async () => {
  const t = await stage();
  const [sending, answering] = [gate(), gate()];
  await t.tool('look', { idempotent: true }, () => sending.wait().then(() => ({ body: 'Found' })));
  await t.agent(
    { tools: ['look'] },
    ({ messages }) =>
      messages.at(-1).role === 'tool' ? { text: 'Done.', hold: answering } : calling('look'),
    MODEL_PRICE,
  );
  const restartBoth = async (service: 'executor' | 'orchestrator') => {
    await times(2, (replica) => t.toolbus.kill(service, replica));
    await times(2, (replica) => t.toolbus.start(service, replica));
  };
  const turns = await times(TURNS, () => t.turn({ wait: false }));

  await sending.reached;
  await restartBoth('executor');
  sending.open();
  await until('every turn to ask for its answer', () => answering.arrivals >= TURNS);
  await restartBoth('orchestrator');
  answering.open();
  await Promise.all(turns.map(t.finished));
  await folded(t.toolbus);

  const { totals } = await insights(t.api);
  expect([totals.calls.outcomes, totals.turns.outcomes]).toEqual([
    { succeeded: TURNS },
    { completed: TURNS },
  ]);
  expect(totals.model_calls.outcomes.succeeded).toBe(2 * TURNS);
  expect(totals.model_calls.error_codes.generation_lost).toBeGreaterThanOrEqual(TURNS);
  expect(await listed(t.api, 'turns', { status: 'completed' })).toHaveLength(TURNS);
  const billed = await t.usage(
    (usage) => usage.tool_calls === TURNS && usage.model_calls >= totals.model_calls.count,
  );
  expect([billed.model_calls, billed.tool_cost_micros + billed.model_cost_micros]).toEqual([
    totals.model_calls.count,
    totals.cost_micros,
  ]);
}, 240_000);
