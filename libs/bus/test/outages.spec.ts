import { gate, until } from '#testing';
import { BODY_STREAM, EVENT_STREAM } from '../src/connection/streams';
import { LARGE, TestBroadcast, TestEvent, testWithBroker, TestRequest } from './test-broker';

/** Sends as a service does: again after `unavailable`. */
function persistently(send) {
  return until('the bus to take a message', () =>
    send().then(
      () => true,
      (error) => expect(error).toMatchObject({ code: 'unavailable' }),
    ),
  );
}

async function watchedReplica(broker) {
  const seen = new Set();
  const replica = await broker.replica({ onEvent: ({ n }) => seen.add(n), onRequest: () => ({}) });
  const { bus } = replica;
  bus.listen(TestBroadcast, 'a', ({ n }) => seen.add(`broadcast ${n}`));
  async function carries(n) {
    await persistently(() => bus.publish(TestEvent, { n, value: LARGE }));
    await persistently(() => bus.request(TestRequest, { n }));
    await until(`event ${n}`, () => seen.has(n));
    await until(
      `broadcast ${n}`,
      () => (bus.broadcast(TestBroadcast, 'a', { n }), seen.has(`broadcast ${n}`)),
    );
  }
  return { ...replica, seen, carries };
}

testWithBroker('a service waits for a broker that starts after it', async (broker) => {
  await broker.nats.kill();
  const starting = watchedReplica(broker);
  await until('a warning', () => broker.logs.includes('Waiting for NATS'));
  await broker.nats.start();
  const replica = await starting;
  expect(replica.isReady()).toBe(true);
  await replica.carries(1);
});

testWithBroker('wrong credentials stop the start, and are not shown', async (broker) => {
  const url = Object.assign(new URL(broker.nats.url), { password: 'mistyped' });
  await expect(broker.connect(url.href)).rejects.toThrow('NATS refused the credentials in NATS_URL.');
  expect(broker.logs).not.toContain('mistyped');
});

for (const wipe of [false, true]) {
  testWithBroker(
    `an outage fails readiness and messages, and all resumes (store wiped: ${wipe})`,
    async (broker) => {
      const replica = await watchedReplica(broker);
      await replica.carries(1);
      await broker.nats.kill();
      await until('readiness to fail', () => !replica.isReady());
      await expect(replica.bus.publish(TestEvent, { n: 0 })).rejects.toMatchObject({ code: 'unavailable' });
      await expect(replica.bus.request(TestRequest, { n: 0 })).rejects.toMatchObject({ code: 'unavailable' });

      await broker.nats.start({ wipe });
      await until('readiness', () => replica.isReady());
      await replica.carries(2);
      expect(replica.seen.has(0)).toBe(false);
      expect((await replica.deadLetters.list({})).data).toEqual([]);
    },
  );
}

testWithBroker("reconnecting goes on past the client's default of ten tries", async (broker) => {
  const replica = await watchedReplica(broker);
  let tries = 0;
  void (async () => {
    for await (const { type } of replica.transport.unwrap<any>().status())
      if (type === 'reconnecting') tries++;
  })();
  await broker.nats.kill();
  await until('twelve tries', () => tries >= 12);
  await broker.nats.start();
  await replica.carries(1);
});

testWithBroker('a frozen broker is noticed, and fails the requests that wait on it', async (broker) => {
  const held = gate();
  const { bus, isReady } = await broker.replica({ onRequest: held.wait });
  const waiting = bus.request(TestRequest, { n: 1 }, { timeoutMs: 600_000 });
  await held.reached;
  broker.nats.freeze();
  await expect(waiting).rejects.toThrow('connection to the message broker was lost');
  expect(isReady()).toBe(false);
  broker.nats.resume();
  await until('readiness', isReady);
});

testWithBroker('a consumer or a stream that is deleted is made again', async (broker) => {
  const replica = await watchedReplica(broker);
  const { consumers, streams } = await (await broker.client()).jetstreamManager();
  await replica.carries(1);
  await consumers.delete(EVENT_STREAM, 'billing');
  await replica.carries(2);
  await streams.delete(EVENT_STREAM);
  await replica.carries(3);
  await streams.delete(BODY_STREAM);
  await replica.carries(4);
  expect([...replica.seen].filter(Number.isInteger)).toEqual([1, 2, 3, 4]);
});

testWithBroker(
  "a cluster that loses the stream's leader keeps its events and takes more",
  async (broker) => {
    const sender = await broker.connect();
    for (const n of [101, 102, 103]) await persistently(() => sender.bus.publish(TestEvent, { n }));
    const held = gate();
    const seen = new Set();
    await broker.replica({ onEvent: ({ n }) => held.wait().then(() => seen.add(n)) });
    await held.reached;

    const { cluster } = await (await (await broker.client()).jetstreamManager()).streams.info(EVENT_STREAM);
    expect(cluster.replicas).toHaveLength(2);
    await (await broker.nodeNamed(cluster.leader)).kill();
    held.open();

    await persistently(() => sender.bus.publish(TestEvent, { n: 104 }));
    await persistently(() => sender.bus.publish(TestEvent, { n: 105, value: LARGE }));
    await persistently(() => sender.bus.request(TestRequest, { n: 1 }));
    await until('all events', () => seen.size === 5);
  },
  3,
);
