import { CallChanged, CallRequested, CallSettled, ConversationTool, ToolOperations } from '#contracts';
import { newId, ReserveBudget, WithdrawCall } from '#contracts';
import { contractChecker } from '#schema';
import { until } from '#testing';
import { withUnknownFields } from '../src/messages/unknown-fields';
import { LARGE, type TestBroker, testWithBroker } from './test-broker';

const tenant_id = newId();
const now = new Date().toISOString();
const added = { added: { by: ['a newer release'] } };
const target = { type: 'webhook', url: 'https://shop.example/orders' };
const call = {
  ...{
    id: newId(),
    tool: 'order',
    tool_version: 1,
    status: 'succeeded',
    arguments: {},
    output: { ok: true },
  },
  ...{ attempts: [], trace_id: 'a'.repeat(32), created_at: now },
};
const order = {
  ...{ id: newId(), conversation_id: newId(), turn_id: newId(), tool_name: 'order', arguments: { n: 1 } },
  tool: { name: 'order', version: 1, parameters: {}, target },
  ordered_at: now,
};
const scope = {
  variables: { card: '4242' },
  hidden_variables: ['card'],
  hidden_values: [{ value: '4242', name: 'card' }],
  system: { time_zone: 'Europe/Zurich' },
};

async function replicaOf(broker: TestBroker, service) {
  const received = [];
  const replica = await broker.replica({ service, onAny: (payload) => void received.push(payload) });
  const untilReceived = (count: number) =>
    until(`${count} messages`, () => received.length === count && received);
  return { ...replica, untilReceived };
}

describe('unknown fields from a newer replica reach the handler', () => {
  const limits = { tool_calls_per_month: 5, ...added };
  const toolFields = {
    target: { ...target, ...added },
    outputs: { max_chars: 10, ...added },
    speech: { during: { text: 'One moment.', ...added } },
    approval: { timeout_ms: 5, ...added },
    ...added,
  };
  const newerOrder: any = {
    ...order,
    tool: { ...order.tool, ...toolFields },
    context: { tenant_id, limits },
    scope,
  };

  testWithBroker('in events: alone, batched and large', async (broker) => {
    const { bus, untilReceived, deadLetters } = await replicaOf(broker, 'executor');
    const large = { ...newerOrder, arguments: { LARGE } };
    await bus.publish(CallRequested, newerOrder);
    await Promise.all([newerOrder, newerOrder].map((event) => bus.publish(CallRequested, event)));
    await untilReceived(3);
    await bus.publish(CallRequested, large);
    expect(await untilReceived(4)).toEqual([newerOrder, newerOrder, newerOrder, large]);
    expect((await deadLetters.list({})).data).toEqual([]);
  });

  testWithBroker('in requests, whose known fields are still checked', async (broker) => {
    const { bus, untilReceived } = await replicaOf(broker, 'executor');
    await bus.request(WithdrawCall, newerOrder);
    expect(await untilReceived(1)).toEqual([newerOrder]);
    const faulty = { ...newerOrder, tool: { ...order.tool, outputs: { max_chars: 'ten', ...added } } };
    await expect(bus.request(WithdrawCall, faulty)).rejects.toMatchObject({
      code: 'invalid_request',
      extras: { errors: [{ field: 'tool.outputs.max_chars' }] },
    });
  });

  testWithBroker('in batched requests', async (broker) => {
    const { bus, untilReceived } = await replicaOf(broker, 'billing');
    const reservations = [newId(), newId()].map((id) => ({ tenant_id, id, limits }));
    await Promise.all(reservations.map((reservation) => bus.request(ReserveBudget, reservation)));
    expect(await untilReceived(2)).toEqual(reservations);
  });

  testWithBroker(
    "in an operation's body and query, which the public API's schemas still refuse",
    async (broker) => {
      const { bus, untilReceived } = await replicaOf(broker, 'registry');
      const caller = { tenant_id, limits, key_id: newId(), scopes: ['define'] };
      const body = { name: 'order', ...toolFields };
      const request: any = { request_id: newId(), caller, params: { name: 'order' }, query: added, body };
      await bus.request(ToolOperations.save, request);
      expect(await untilReceived(1)).toEqual([request]);
      const refused = contractChecker(ToolOperations.save.body)(body).map(({ field }) => field);
      expect(refused).toEqual(expect.arrayContaining(['added', 'target.added', 'outputs.added']));
    },
  );

  testWithBroker('in broadcasts', async (broker) => {
    const { bus } = await broker.connect();
    const record: any = { tenant_id, revision: 1, call, outputs: toolFields.outputs, scope };
    const received = new Promise((resolve) => bus.listen(CallSettled, call.id, resolve));
    bus.broadcast(CallSettled, call.id, record);
    expect(await received).toEqual(record);
  });

  test('but a faulty variant of a union does not pass as another variant with unknown fields', () => {
    const check = contractChecker(withUnknownFields(ConversationTool));
    expect(check({ name: 'saved', ...added })).toEqual([]);
    expect(check({ name: 'own', target: { type: 'worker', ...added }, ...added })).toEqual([]);
    expect(check({ name: 'own', target })).not.toEqual([]);
  });
});

describe('an event of format 1 is upgraded on arrival, alone or in a batch', () => {
  async function publishBothWays(broker: TestBroker, subject: string, payload: object) {
    const stream = (await broker.client()).jetstream();
    await stream.publish(subject, JSON.stringify(payload));
    await stream.publish(`${subject}.pool-2`, JSON.stringify([{ payload }, { payload }]));
  }

  testWithBroker('call.requested', async (broker) => {
    const { untilReceived } = await replicaOf(broker, 'executor');
    const limits = { tokens_per_month: 9 };
    const terms = { call_prices: { custom_micros: 3 }, subscribers: { 'call.failed': [newId()] } };
    await publishBothWays(broker, CallRequested.subject, { tenant_id, limits, terms, ...order, ...scope });
    const upgraded = { ...order, context: { tenant_id, limits, billing: terms }, scope };
    expect(await untilReceived(3)).toEqual(Array(3).fill(upgraded));
  });

  testWithBroker('call.requested without its optional fields', async (broker) => {
    const { untilReceived } = await replicaOf(broker, 'executor');
    const bare = { variables: {}, system: {} };
    await publishBothWays(broker, CallRequested.subject, { tenant_id, limits: {}, ...order, ...bare });
    const upgraded = { ...order, context: { tenant_id, limits: {} }, scope: bare };
    expect(await untilReceived(3)).toEqual(Array(3).fill(upgraded));
  });

  testWithBroker('call.changed', async (broker) => {
    const { untilReceived } = await replicaOf(broker, 'synthesizer');
    const record = { tenant_id, revision: 2, call, outputs: { hidden: ['$.ok'] } };
    await publishBothWays(broker, CallChanged.subject, { ...record, ...scope });
    expect(await untilReceived(3)).toEqual(Array(3).fill({ ...record, scope }));
  });
});
