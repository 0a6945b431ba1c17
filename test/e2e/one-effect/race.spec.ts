import { hasCallEnded } from '#contracts';
import { gate, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { times } from '../calls/call-fixtures';
import { overMcp, REFUND } from './refunds';

const KEYS = 50;
const REQUESTS = 1000;
const CLIENTS = 100;

const stage = useToolbus({ replicas: { executor: 2 } });

test('1,000 racing requests for 50 keys, through four APIs and past a killed executor, take effect once each', async () => {
  const t = await stage();
  const killed = gate();
  // Some calls are in flight at the kill, with repeats waiting for them, and later ones race on the survivor.
  const shop = await t.tool('refund', REFUND, async ({ index, body }) => {
    if (index >= 20 && index < 24) await killed.wait();
    return { body: { refunded: body.order_id } };
  });
  await t.agent({ tools: ['refund'] }, ({ messages }) =>
    messages.at(-1).role === 'user' ? calling('refund', { order_id: messages.at(-1).content }) : 'Done.',
  );
  const apis = [
    (order_id) => t.api.post('/v1/calls', { tool: 'refund', arguments: { order_id } }),
    (order_id) => overMcp(t.api, 'refund', { order_id }),
    (content) =>
      t.api.post('/openai/v1/chat/completions', { model: 'agent', messages: [{ role: 'user', content }] }),
    (input) => t.turn({ input }),
  ];
  let next = 0;
  const clients = times(CLIENTS, async () => {
    for (let request = next++; request < REQUESTS; request = next++)
      await apis[request % apis.length]!(`order-${Math.floor((request * KEYS) / REQUESTS)}`);
  });
  await until('calls in flight', () => killed.arrivals >= 4, 200_000);
  await t.toolbus.kill('executor', 0);
  killed.open();
  await clients;

  const calls: any[] = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await t.api.get(`/v1/calls?limit=200&cursor=${cursor}`);
    calls.push(...page.data);
    cursor = page.next_cursor;
  }
  const firsts = new Map(
    calls.filter((call) => !call.repeat_of).map((call) => [call.arguments.order_id, call]),
  );
  expect(calls.filter(({ status }) => hasCallEnded(status))).toHaveLength(REQUESTS);
  expect(calls.filter((call) => !call.repeat_of)).toHaveLength(KEYS);
  expect(firsts.size).toBe(KEYS);
  for (const [order, { status }] of firsts) {
    const effects = shop.requests.filter(({ body }) => body.order_id === order).length;
    expect(['succeeded 1', 'unknown 1', 'unknown 0']).toContain(`${status} ${effects}`);
  }
  for (const repeat of calls.filter((call) => call.repeat_of)) {
    const { id, status, output } = firsts.get(repeat.arguments.order_id);
    expect(repeat).toMatchObject({ repeat_of: id, status, output, attempts: [] });
  }
  await until(
    'the outbox to empty',
    async () => (await t.toolbus.sql('SELECT FROM executor.usage_outbox')).length === 0,
  );
  expect((await t.api.get('/v1/usage')).tool_calls).toBe(KEYS);
}, 400_000);
