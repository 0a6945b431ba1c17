import { nanos } from 'nats';
import { gate, until } from '#testing';
import { DEAD_LETTER_STREAM, DEAD_LETTER_SUBJECT } from '../src/connection/streams';
import { MAX_EVENTS_IN_FLIGHT } from '../src/receiving/event-receiver';
import { BatchedRequest, TestBroadcast, TestEvent, TestRequest, testWithBroker } from './test-broker';

const kilobytes = (count: number) => 'x'.repeat(count * 1024);
const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);
/** Two of these fit in a tenant's share of a budget. */
const value = kilobytes(5000);

describe('large events', () => {
  testWithBroker('wait for room, however many, while small ones and other tenants pass', async (broker) => {
    const held = gate();
    const passed = [];
    const { bus } = await broker.replica({
      onEvent: ({ n, tenant_id }) => (n < 0 ? passed.push(`${tenant_id}${n}`) : held.wait()),
    });
    for (const n of upTo(3)) await bus.publish(TestEvent, { n, tenant_id: 'a', value });
    for (const n of upTo(MAX_EVENTS_IN_FLIGHT))
      await bus.publish(TestEvent, { n, tenant_id: 'a', value: kilobytes(65) });
    await bus.publish(TestEvent, { n: -1, tenant_id: 'a' });
    await bus.publish(TestEvent, { n: -2, tenant_id: 'b', value });
    await until('the others to pass', () => passed.length === 2 && held.arrivals >= 2);
    expect([passed, held.arrivals]).toEqual([['a-1', 'b-2'], 2]);
    held.open();
    await broker.untilStreamIsEmpty();
    expect(held.arrivals).toBe(3 + MAX_EVENTS_IN_FLIGHT);
  });

  testWithBroker('that wait in a replica that drains go to another', async (broker) => {
    const held = gate();
    const small = jest.fn();
    const leaving = await broker.replica({ onEvent: ({ n }) => (n < 0 ? small() : held.wait()) });
    for (const n of upTo(3)) await leaving.bus.publish(TestEvent, { n, value });
    await leaving.bus.publish(TestEvent, { n: -1 });
    await until('all to have arrived', () => small.mock.calls.length === 1 && held.arrivals === 2);
    const draining = leaving.transport.drain();
    const seen = [];
    await broker.replica({ onEvent: ({ n }) => seen.push(n) });
    await until('the waiting event', () => seen.length === 1);
    held.open();
    await draining;
    expect([seen, held.arrivals]).toEqual([[2], 2]);
  });
});

describe('large requests', () => {
  testWithBroker('wait for room, while small ones and other tenants pass', async (broker) => {
    const held = gate();
    const { bus } = await broker.replica({
      onRequest: async ({ n }) => (n >= 0 && (await held.wait()), { n }),
    });
    const waiting = Promise.all(upTo(3).map((n) => bus.request(TestRequest, { n, tenant_id: 'a', value })));
    await until('a full share', () => held.arrivals >= 2);
    expect(await bus.request(TestRequest, { n: -1, tenant_id: 'a' })).toEqual({ n: -1 });
    expect(await bus.request(TestRequest, { n: -2, tenant_id: 'b', value })).toEqual({ n: -2 });
    expect(held.arrivals).toBe(2);
    held.open();
    expect(await waiting).toEqual(upTo(3).map((n) => ({ n })));
  });

  testWithBroker('do not deadlock when their handlers fill the budget and make more', async (broker) => {
    const tooLargeToShare = kilobytes(7000);
    // The large request 2 makes the small request 1, which makes the large request 0.
    const request = (n: number) => bus.request(TestRequest, { n, value: n === 1 ? '' : tooLargeToShare });
    const { bus } = await broker.replica({
      onRequest: ({ n }) => (n === 0 ? { done: true } : request(n - 1)),
    });
    expect(await request(2)).toEqual({ done: true });
  });

  testWithBroker('share no batch, and small ones fill batches of 64 KB', async (broker) => {
    const { bus } = await broker.replica({ onRequest: ({ n }) => ({ n }) });
    const client = await broker.client();
    const batches = [];
    client.subscribe(BatchedRequest.subject.replace(/batched$/, '>'), {
      callback: (_, message) => batches.push(message.json<any[]>().map(({ payload }) => payload.n)),
    });
    await client.flush();
    const replies = [30, 500, 30, 30, 1].map((size, n) =>
      bus.request(BatchedRequest, { n, value: kilobytes(size) }),
    );
    expect(await Promise.all(replies)).toEqual(upTo(5).map((n) => ({ n })));
    await client.flush();
    expect(batches.sort()).toEqual([[0, 2], [1], [3, 4]]);
  });
});

testWithBroker(
  'no two large bodies of any kind are parsed in one round of the event loop',
  async (broker) => {
    let round = 0;
    const rounds = [];
    const count = () => void rounds.push(round);
    let counter: NodeJS.Immediate;
    const countRounds = () => (counter = setImmediate(() => (round++, countRounds())));
    const body = { n: 1, value: kilobytes(65) };
    const { bus } = await broker.replica({ onEvent: count, onRequest: () => (count(), body) });
    bus.listen(TestBroadcast, '*', count);
    countRounds();
    await Promise.all(
      upTo(8).flatMap(() => [
        bus.publish(TestEvent, body),
        bus.request(TestRequest, body).then(count),
        bus.broadcast(TestBroadcast, 'a', body),
      ]),
    );
    await until('every body', () => rounds.length === 32).finally(() => clearImmediate(counter));
    expect(new Set(rounds).size).toBe(32);
  },
);

testWithBroker(
  'a dead-letter stream that has no limit in bytes gets one, and keeps its letters',
  async (broker) => {
    const client = await broker.client();
    const { streams } = await client.jetstreamManager();
    await streams.add({
      name: DEAD_LETTER_STREAM,
      subjects: [DEAD_LETTER_SUBJECT],
      max_age: nanos(3_600_000),
    });
    await client.jetstream().publish(DEAD_LETTER_SUBJECT, '{}');
    await broker.connect();
    expect(await streams.info(DEAD_LETTER_STREAM)).toMatchObject({
      config: { max_bytes: 256 * 1024 * 1024 },
      state: { messages: 1 },
    });
  },
);

testWithBroker('a dead letter that fills a NATS message can be listed', async (broker) => {
  const { bus, deadLetters } = await broker.replica({});
  await bus.publish(TestEvent, { n: 'one', value: kilobytes(1010) } as any);
  const [letter] = await until('the dead letter', async () => {
    const { data } = await deadLetters.list({});
    return data.length > 0 && data;
  });
  expect(letter.size_bytes).toBe(1010 * 1024 + 22);
});
