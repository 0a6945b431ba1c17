import { LIMITS, ToolbusError } from '#contracts';
import { parseJson, stringifyJson } from '#json';
import { childTraceparent, currentTraceparent, traceIdOf, withTraceparent } from '#telemetry';
import { gate, until } from '#testing';
import { BODY_STREAM } from '../src/connection/streams';
import { LARGE, TestBroadcast, TestEvent, testWithBroker, BatchedRequest, TestRequest } from './test-broker';

const echo = (payload) => payload;
const refusal = (promise) => promise.then(() => 'no refusal', echo);

describe('requests', () => {
  testWithBroker('carry JSON exactly', async (broker) => {
    const { bus } = await broker.replica({ onRequest: echo });
    const text = '{"b":7300000000000000123,"2":"\\u0000","1":"\\ud800","__proto__":{"a":1}}';
    const reply = await bus.request(TestRequest, { n: 1, value: parseJson(text) });
    expect(stringifyJson(reply.value)).toBe(text);
  });

  testWithBroker('pass a refusal on unchanged, and keep a bug to the log', async (broker) => {
    const { bus } = await broker.replica({
      onRequest({ n }) {
        throw n === 1
          ? new ToolbusError('rate_limited', 'Wait.', { retry_after_ms: 7 })
          : new Error('private');
      },
    });
    const refused = await refusal(bus.request(TestRequest, { n: 1 }));
    expect(refused).toBeInstanceOf(ToolbusError);
    expect(refused).toMatchObject({ code: 'rate_limited', message: 'Wait.', extras: { retry_after_ms: 7 } });
    const failed = await refusal(bus.request(TestRequest, { n: 2 }));
    expect(failed).toMatchObject({ code: 'internal', message: expect.not.stringContaining('private') });
    expect(broker.logs).toContain('private');
  });

  testWithBroker('are checked before the handler runs, and may have added fields', async (broker) => {
    const onRequest = jest.fn(echo);
    const { bus } = await broker.replica({ onRequest });
    await expect(bus.request(TestRequest, { n: 'one' } as any)).rejects.toMatchObject({
      code: 'invalid_request',
      extras: { errors: [{ field: 'n' }] },
    });
    expect(onRequest).not.toHaveBeenCalled();
    expect(await bus.request(TestRequest, { n: 1, added: true } as any)).toEqual({ n: 1, added: true });
  });

  testWithBroker(
    'that are batched share a message, and each keeps its own trace and outcome',
    async (broker) => {
      const { bus } = await broker.replica({
        onRequest({ n }) {
          if (n === 2) throw new ToolbusError('rate_limited', 'Wait.', { retry_after_ms: 7 });
          if (n === 3) throw new Error('private');
          return { n, trace: traceIdOf(currentTraceparent()) };
        },
      });
      const client = await broker.client();
      const seen = client.subscribe(`${BatchedRequest.subject.replace(/batched$/, '')}>`);
      await client.flush();
      const numbers = [1, 2, 3, 'four', 5] as number[];
      const parents = numbers.map(() => childTraceparent());
      const outcomes = await Promise.all(
        numbers.map((n, at) =>
          withTraceparent(parents[at], () => bus.request(BatchedRequest, { n })).catch(echo),
        ),
      );
      expect(outcomes).toMatchObject([
        { n: 1, trace: traceIdOf(parents[0]) },
        { code: 'rate_limited', extras: { retry_after_ms: 7 } },
        { code: 'internal' },
        { code: 'invalid_request' },
        { n: 5, trace: traceIdOf(parents[4]) },
      ]);
      expect(broker.logs).toContain(traceIdOf(parents[2]));
      await client.flush();
      expect(seen.getReceived()).toBe(1);
    },
  );

  testWithBroker('that are batched all fail when the service has no replica', async (broker) => {
    const { bus } = await broker.connect();
    const outcomes = await Promise.all([1, 2].map((n) => refusal(bus.request(BatchedRequest, { n }))));
    expect(outcomes).toMatchObject([{ code: 'unavailable' }, { code: 'unavailable' }]);
  });

  testWithBroker(
    'and replies larger than a NATS message are stored in chunks, which are then deleted',
    async (broker) => {
      const { bus } = await broker.replica({
        onRequest: ({ value }) => (value ? { intact: value === LARGE } : { LARGE }),
      });
      expect(await bus.request(TestRequest, { n: 1, value: LARGE })).toEqual({ intact: true });
      expect((await bus.request(TestRequest, { n: 2 })).LARGE === LARGE).toBe(true);
      await broker.untilStreamIsEmpty(BODY_STREAM);
    },
  );

  testWithBroker('to a service with no replica fail without waiting for the timeout', async (broker) => {
    const { bus } = await broker.connect();
    const notRunning = {
      code: 'unavailable',
      message: expect.stringContaining('billing service is not running'),
    };
    await expect(bus.request(TestRequest, { n: 1 })).rejects.toMatchObject(notRunning);
    const replica = await broker.replica({ onRequest: echo });
    expect(await bus.request(TestRequest, { n: 2 })).toEqual({ n: 2 });
    await replica.close();
    await until('a refusal', async () => {
      const error = await refusal(bus.request(TestRequest, { n: 3 }, { timeoutMs: 500 }));
      return error.message.includes('is not running');
    });
  });

  testWithBroker('time out when the handler never answers', async (broker) => {
    const { bus } = await broker.replica({ onRequest: gate().wait });
    await expect(bus.request(TestRequest, { n: 1 }, { timeoutMs: 50 })).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining('within 50 ms'),
    });
  });

  testWithBroker('stop waiting for a frozen replica, and then go to the others', async (broker) => {
    const { bus } = await broker.connect();
    const proxy = await broker.proxy();
    const held = gate();
    const frozen = await broker.replica({ onRequest: held.wait }, proxy.url);
    await untilHeard(bus, frozen);
    const stuck = refusal(bus.request(TestRequest, { n: 0 }, { timeoutMs: 600_000 }));
    await held.reached;
    proxy.freeze();
    await broker.replica({ onRequest: echo });

    expect(await stuck).toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining('stopped answering'),
    });
    for (let n = 1; n <= 20; n++) expect(await bus.request(TestRequest, { n })).toEqual({ n });
  });

  testWithBroker('are shared by replicas, and none is lost while one drains', async (broker) => {
    const { bus } = await broker.connect();
    const held = gate();
    const leaving = await broker.replica({ onRequest: () => held.wait().then(() => ({ by: 'leaving' })) });
    await untilHeard(bus, leaving);
    await untilHeard(bus, await broker.replica({ onRequest: () => ({ by: 'staying' }) }));
    const askTwenty = () =>
      Promise.all(Array.from({ length: 20 }, async (_, n) => (await bus.request(TestRequest, { n })).by));

    const before = askTwenty();
    await held.reached;
    const drained = jest.fn();
    const draining = leaving.transport.drain().then(drained);
    await untilHeard(bus, leaving);
    expect(new Set(await askTwenty())).toEqual(new Set(['staying']));
    expect(drained).not.toHaveBeenCalled();
    held.open();
    await draining;
    await leaving.close();
    expect(new Set(await before)).toEqual(new Set(['leaving', 'staying']));
  });
});

describe('every kind of message', () => {
  testWithBroker('is refused past the size limit', async (broker) => {
    const value = 'x'.repeat(LIMITS.busMessageBytes);
    const { bus } = await broker.replica({ onRequest: () => ({ value }) });
    const tooLarge = { code: 'too_large' };
    await expect(bus.publish(TestEvent, { n: 1, value })).rejects.toMatchObject(tooLarge);
    await expect(bus.request(TestRequest, { n: 1, value })).rejects.toMatchObject(tooLarge);
    await expect(bus.request(TestRequest, { n: 1 }, { timeoutMs: 60_000 })).rejects.toMatchObject(tooLarge);
  });

  testWithBroker("is handled in its sender's trace, and in no other", async (broker) => {
    const seen = {};
    const record = ({ n }) => void (seen[n] = currentTraceparent() ?? 'none');
    const { bus } = await broker.replica({
      onRequest: (payload) => (record(payload), bus.publish(TestEvent, { n: payload.n + 1, value: LARGE })),
      onEvent: record,
    });
    const parent = childTraceparent();
    await withTraceparent(parent, () => bus.request(TestRequest, { n: 10 }));
    await bus.request(TestRequest, { n: 20 });
    await until('both events', () => seen[11] && seen[21]);
    expect([seen[10], seen[11]].map(traceIdOf)).toEqual([traceIdOf(parent), traceIdOf(parent)]);
    expect(new Set([parent, seen[10], seen[11]]).size).toBe(3);
    expect([seen[20], seen[21]]).toEqual(['none', 'none']);
  });

  testWithBroker('needs a handler, or the service does not start', async (broker) => {
    await expect(broker.replica({ without: TestEvent.subject })).rejects.toThrow(
      `${TestEvent.subject} needs a handler with @EventPattern`,
    );
  });
});

describe('broadcasts', () => {
  testWithBroker('reach the listeners of their key in order, large ones too', async (broker) => {
    const { bus } = await broker.connect();
    const [one, all] = [[], []];
    const stop = bus.listen(TestBroadcast, 'a', ({ n, value }) => one.push([n, value === LARGE]));
    bus.listen(TestBroadcast, '*', ({ n }, key) => all.push(`${key}${n}`));
    bus.broadcast(TestBroadcast, 'b', { n: 0 });
    for (const n of [1, 2, 3, 4]) bus.broadcast(TestBroadcast, 'a', { n, value: n % 2 ? LARGE : '' });
    await until('four broadcasts', () => one.length === 4);
    stop();
    bus.broadcast(TestBroadcast, 'a', { n: 5 });
    await until('all broadcasts', () => all.length === 6);
    expect(all).toEqual(['b0', 'a1', 'a2', 'a3', 'a4', 'a5']);
    expect(one).toEqual([1, 2, 3, 4].map((n) => [n, n % 2 === 1]));
  });

  testWithBroker('go on after an invalid one and after a listener has thrown', async (broker) => {
    const { bus } = await broker.connect();
    const seen = [];
    bus.listen(TestBroadcast, 'a', ({ n }) => {
      if (seen.push(n) === 1) throw new Error('a bug');
    });
    for (const n of ['bad', 1, 2]) bus.broadcast(TestBroadcast, 'a', { n } as any);
    await until('two broadcasts', () => seen.length === 2);
    expect(seen).toEqual([1, 2]);
    expect(() => bus.listen(TestBroadcast, 'a.>', echo)).toThrow('broadcast key');
  });
});

/** Resolves once `bus` has everything that the replica has sent so far. */
async function untilHeard(bus, replica) {
  let heard = false;
  const stop = bus.listen(TestBroadcast, 'heard', () => (heard = true));
  await until(
    'the replica to be heard',
    () => (replica.bus.broadcast(TestBroadcast, 'heard', { n: 0 }), heard),
  );
  stop();
}
