import { LIMITS, ToolbusError } from '#contracts';
import { parseJson, stringifyJson } from '#json';
import { childTraceparent, currentTraceparent, traceIdOf, withTraceparent } from '#telemetry';
import { gate, until } from '#testing';
import { EVENTS_PER_BATCH } from '../src/messages/batch';
import { BODY_STREAM, EVENT_STREAM } from '../src/connection/streams';
import { MAX_EVENTS_IN_FLIGHT } from '../src/receiving/event-receiver';
import { LARGE, TestEvent, testWithBroker } from './test-broker';

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

function untilDeadLetters(deadLetters, count) {
  return until(`${count} dead letters`, async () => {
    const { data } = await deadLetters.list({});
    return data.length === count && data;
  });
}

describe('events', () => {
  testWithBroker('wait for a replica, and reach one replica once each', async (broker) => {
    const { bus } = await broker.connect();
    await Promise.all(upTo(1000).map((n) => bus.publish(TestEvent, { n })));
    const seen = [];
    await Promise.all(upTo(2).map(() => broker.replica({ onEvent: ({ n }) => seen.push(n) })));
    await broker.untilStreamIsEmpty();
    expect(sorted(seen)).toEqual(upTo(1000));
  });

  testWithBroker('are taken no faster than they are handled', async (broker) => {
    const held = gate();
    const { bus } = await broker.replica({ onEvent: held.wait });
    await Promise.all(upTo(MAX_EVENTS_IN_FLIGHT + 50).map((n) => bus.publish(TestEvent, { n })));
    await until('a full replica', () => held.arrivals >= MAX_EVENTS_IN_FLIGHT);
    const onEvent = jest.fn();
    await broker.replica({ onEvent });
    await until('the other replica to get the rest', () => onEvent.mock.calls.length === 50);
    expect(held.arrivals).toBe(MAX_EVENTS_IN_FLIGHT);
  });

  for (const fault of ['cut', 'freeze']) {
    testWithBroker(
      `come again after a replica's ${fault}, while slow live handlers keep theirs`,
      async (broker) => {
        const slow = gate();
        const lost = gate();
        const seen = [];
        const { bus } = await broker.replica({ onEvent: ({ n }) => (seen.push(n), n < 7 && slow.wait()) });
        for (const n of upTo(7)) await bus.publish(TestEvent, { n });
        await until('seven slow handlers', () => slow.arrivals === 7);

        const proxy = await broker.proxy();
        await broker.replica({ onEvent: lost.wait }, proxy.url);
        let sent = 7;
        await until('the second replica to take one', () =>
          bus.publish(TestEvent, { n: sent++ }).then(() => lost.arrivals),
        );
        proxy[fault]();
        // The lost event is younger than the slow ones, so by now their ack wait has passed too.
        await until('the lost event', () => seen.length >= sent);
        slow.open();
        await broker.untilStreamIsEmpty();
        expect(sorted(seen)).toEqual(upTo(sent));
      },
    );
  }

  testWithBroker(
    'that are running are finished and acknowledged by a drain, which takes no more',
    async (broker) => {
      const held = gate();
      const { bus } = await broker.connect();
      const leaving = await broker.replica({ onEvent: held.wait });
      await bus.publish(TestEvent, { n: 1 });
      await held.reached;
      const drained = jest.fn();
      const draining = leaving.transport.drain().then(drained);
      const seen = [];
      await broker.replica({ onEvent: ({ n }) => seen.push(n) });
      for (const n of [2, 3, 4]) await bus.publish(TestEvent, { n });
      await until('the later events', () => seen.length === 3);
      expect(drained).not.toHaveBeenCalled();
      held.open();
      await draining;
      await leaving.close();
      await broker.untilStreamIsEmpty();
      expect(sorted(seen)).toEqual([2, 3, 4]);
    },
  );

  testWithBroker('are delivered for as long as an outage lasts', async (broker) => {
    let deliveries = 0;
    const { bus, deadLetters } = await broker.replica({
      onEvent() {
        if (++deliveries < 7) throw new ToolbusError('unavailable', 'The database is down.');
      },
    });
    await bus.publish(TestEvent, { n: 1 });
    await broker.untilStreamIsEmpty();
    expect(deliveries).toBe(7);
    expect((await deadLetters.list({})).data).toEqual([]);
  });

  testWithBroker('whose large body is gone are dropped, as their sender asks again', async (broker) => {
    await (await broker.connect()).bus.publish(TestEvent, { n: 1, value: LARGE });
    await (await (await broker.client()).jetstreamManager()).streams.purge(BODY_STREAM);
    const onEvent = jest.fn();
    await broker.replica({ onEvent });
    await broker.untilStreamIsEmpty();
    expect(onEvent).not.toHaveBeenCalled();
    expect(broker.logs).toContain('body is gone');
  });
});

describe('events of one moment', () => {
  testWithBroker(
    'share messages, and each keeps its trace, its exact JSON and its place in the backlog',
    async (broker) => {
      const { bus, readGauges } = await broker.connect();
      const exact = '{"2":12345678901234567890,"1":"\\u0000"}';
      const parents = upTo(2 * EVENTS_PER_BATCH + 1).map((n) => (n % 5 ? childTraceparent() : undefined));
      const publish = (n) => bus.publish(TestEvent, { n, value: parseJson(exact) });
      await Promise.all(parents.map((parent, n) => withTraceparent(parent, () => publish(n))));
      const { streams } = await (await broker.client()).jetstreamManager();
      expect((await streams.info(EVENT_STREAM)).state.messages).toBe(3);
      expect(await readGauges()).toContainEqual({
        gauge: 'toolbus_backlog',
        labels: { service: 'billing', queue: 'events' },
        value: parents.length,
      });

      const traceOf = (parent) => parent && traceIdOf(parent);
      const seen = [];
      await broker.replica({
        onEvent: ({ n, value }) => (seen[n] = [traceOf(currentTraceparent()), stringifyJson(value)]),
      });
      await broker.untilStreamIsEmpty();
      expect(seen).toEqual(parents.map((parent) => [traceOf(parent), exact]));
    },
  );

  testWithBroker('fail alone, and become dead letters alone', async (broker) => {
    const seen = [];
    const { bus, deadLetters } = await broker.replica({
      onEvent(payload) {
        seen.push(payload.n);
        if (payload.n !== 1) return;
        payload.n = 99;
        throw new Error('a bug');
      },
    });
    const parent = childTraceparent();
    const publish = (n) => bus.publish(TestEvent, { n });
    await withTraceparent(parent, () => Promise.all([0, 1, 'two', 3].map(publish)));
    const letters = await untilDeadLetters(deadLetters, 2);
    await broker.untilStreamIsEmpty();
    const common = { subject: TestEvent.subject, trace_id: traceIdOf(parent) };
    expect(letters).toMatchObject([
      { ...common, error: expect.stringContaining('invalid'), deliveries: 1 },
      { ...common, error: 'a bug', deliveries: 5 },
    ]);
    expect(seen).toEqual([0, 1, 3, 1, 1, 1, 1, 1]);
  });

  testWithBroker('are not held back by one that nests too deeply to be read', async (broker) => {
    const seen = [];
    const { bus, deadLetters } = await broker.replica({ onEvent: ({ n }) => seen.push(n) });
    const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
    const depths = [1, 4 * LIMITS.jsonDepth, 4 * LIMITS.jsonDepth - 1];
    await Promise.all(depths.map((depth, n) => bus.publish(TestEvent, { n, value: nested(depth) })));
    await broker.untilStreamIsEmpty();
    expect(sorted(seen)).toEqual([0, 2]);
    expect((await deadLetters.list({})).data).toMatchObject([{ subject: TestEvent.subject }]);
  });

  testWithBroker('that are slow take up only their own slots', async (broker) => {
    const slow = gate();
    const seen = [];
    const { bus } = await broker.replica({
      onEvent: ({ n }) => (n % EVENTS_PER_BATCH === 0 ? slow.wait() : seen.push(n)),
    });
    const batches = MAX_EVENTS_IN_FLIGHT / EVENTS_PER_BATCH + 1;
    await Promise.all(upTo(batches * EVENTS_PER_BATCH).map((n) => bus.publish(TestEvent, { n })));
    await until('every quick event', () => seen.length === batches * (EVENTS_PER_BATCH - 1)).finally(
      slow.open,
    );
  });

  testWithBroker('do not wait for ever when their connection closes', async (broker) => {
    const { bus, close } = await broker.connect();
    await close();
    await expect(bus.publish(TestEvent, { n: 1 })).rejects.toMatchObject({ code: 'unavailable' });
  });
});

describe('dead letters', () => {
  testWithBroker('keep an event that fails five times, and can be sent again', async (broker) => {
    let isFixed = false;
    const intact = [];
    const { bus, deadLetters } = await broker.replica({
      onEvent({ value }) {
        intact.push(value === LARGE);
        if (!isFixed) throw new Error('a bug\r\nin línes');
      },
    });
    const parent = childTraceparent();
    await withTraceparent(parent, () => bus.publish(TestEvent, { n: 1, value: LARGE }));
    const [letter] = await untilDeadLetters(deadLetters, 1);
    expect(letter).toMatchObject({
      subject: TestEvent.subject,
      error: 'a bug\r\nin línes',
      deliveries: 5,
      size_bytes: 1_300_018,
      trace_id: traceIdOf(parent),
    });

    isFixed = true;
    await deadLetters.resend(letter.id);
    await broker.untilStreamIsEmpty();
    await broker.untilStreamIsEmpty(BODY_STREAM);
    expect(intact).toEqual(Array(6).fill(true));
    await expect(deadLetters.resend(letter.id)).rejects.toMatchObject({ code: 'not_found' });
  });

  testWithBroker('whose large body has expired can only be deleted', async (broker) => {
    const { bus, deadLetters } = await broker.replica({});
    await bus.publish(TestEvent, { n: 'one', value: LARGE } as any);
    const [{ id }] = await untilDeadLetters(deadLetters, 1);
    await (await (await broker.client()).jetstreamManager()).streams.purge(BODY_STREAM);
    await expect(deadLetters.resend(id)).rejects.toMatchObject({ code: 'conflict' });
    await deadLetters.delete(id);
    await untilDeadLetters(deadLetters, 0);
  });

  testWithBroker('take an invalid event at once, and are listed in pages and deleted', async (broker) => {
    const onEvent = jest.fn();
    const { deadLetters } = await broker.replica({ onEvent });
    const client = await broker.client();
    for (const body of ['{"n":', '{"n":"one"}', '', '[]']) client.publish(TestEvent.subject, body);
    const letters = await untilDeadLetters(deadLetters, 4);
    expect(letters.map((letter) => letter.deliveries)).toEqual([1, 1, 1, 1]);
    expect(onEvent).not.toHaveBeenCalled();

    await deadLetters.delete(letters[1].id);
    await expect(deadLetters.delete(letters[1].id)).rejects.toMatchObject({ code: 'not_found' });
    const first = await deadLetters.list({ limit: 2 });
    expect(first.data).toEqual([letters[0], letters[2]]);
    expect(await deadLetters.list({ cursor: first.next_cursor })).toEqual({
      data: [letters[3]],
      next_cursor: null,
    });
    await expect(deadLetters.list({ cursor: 'x' })).rejects.toMatchObject({ code: 'invalid_request' });
  });
});
