import { setImmediate as nextRound } from 'node:timers/promises';
import { notFound, ToolbusError } from '#contracts';
import { gate, until } from '#testing';
import { Budget } from '../memory/budget';
import { Wait } from '../waiting/wait';
import { EventCache, KnownEvents } from './event-cache';
import { EventReader } from './event-reader';

const stored = (id, name = 'speech', turn_id = 't1'): any => ({ id, name, turn_id, data: {} });
const NEVER_MS = 3_600_000;

function follow(read, pollMs, start, sink?, budget = new Budget(1e9), cache = new EventCache()) {
  const wait = new Wait();
  const reader = new EventReader(
    wait,
    { known: new KnownEvents(cache), read, reserve: (bytes) => budget.reserve('t', bytes) },
    pollMs,
  );
  const ids = [];
  reader.startAt(start);
  const done = reader.pipeTo((event: any) => (ids.push(event.id), sink?.()));
  return { wait, reader, ids, done };
}

const from = (store) => async (after) => ({
  events: store.slice(after, after + 2),
  more: store.length > after + 2,
});
const nothingYet = { events: [], more: false };

test("a gap in the feed is read at once, and a turn's stream holds only that turn", async () => {
  const store = [stored(1), stored(2, 'turn.finished', 't0'), stored(3), stored(4, 'turn.finished')];
  const { reader, ids, done } = follow(from(store), NEVER_MS, { after: 0, turnId: 't1', page: nothingYet });
  reader.receive([store[3]]);
  await done;
  expect(ids).toEqual([1, 3, 4]);
});

test('with a silent feed it polls, through an outage too', async () => {
  const read = jest
    .fn(from([stored(1), stored(2, 'turn.finished')]))
    .mockRejectedValueOnce(new ToolbusError('unavailable', 'Down.'));
  const { ids, done } = follow(read, 5, { after: 0, turnId: 't1', page: nothingYet });
  await done;
  expect(ids).toEqual([1, 2]);
});

test('a read that hangs does not hold up the feed', async () => {
  const hanging = gate();
  const { reader, ids, done } = follow(hanging.wait, NEVER_MS, { after: 0, turnId: 't1' });
  await hanging.reached;
  reader.receive([stored(1), stored(2, 'turn.finished')]);
  await done;
  expect(ids).toEqual([1, 2]);
});

test('nothing more is sent or read while the client is congested', async () => {
  const congestion = gate();
  const read = jest.fn(from([1, 2, 3, 4, 5].map((id) => stored(id))));
  const { wait, ids, done } = follow(read, NEVER_MS, { after: 0 }, congestion.wait);
  await congestion.reached;
  await new Promise(setImmediate);
  expect([ids, read.mock.calls.length]).toEqual([[1], 1]);
  congestion.open();
  await until('the rest', () => ids.length === 5);
  wait.end();
  await done;
});

test('a congested stream can still be cut short', async () => {
  const congestion = gate();
  const { wait, done } = follow(from([stored(1)]), NEVER_MS, { after: 0 }, congestion.wait);
  await congestion.reached;
  wait.end(new ToolbusError('unauthenticated', 'Revoked.'));
  await expect(done).rejects.toMatchObject({ code: 'unauthenticated' });
});

test('a refusal ends the stream and releases what it holds', async () => {
  const { wait, done } = follow(() => Promise.reject(notFound('conversation', 'c')), 5, { after: 0 });
  const release = jest.fn();
  wait.onEnd(release);
  await expect(done).rejects.toMatchObject({ code: 'not_found' });
  expect(release).toHaveBeenCalledTimes(1);
});

test('an event that was too large to broadcast is read at once, and the deltas after it wait for it', async () => {
  const store = [stored(1)];
  const { reader, ids, done } = follow(from(store), NEVER_MS, { after: 0, turnId: 't1', page: nothingYet });
  reader.receive([{ name: 'text.delta', turn_id: 't1', after: 1, data: { text: 'a' } }], 1);
  await until('the delta', () => ids.length === 2);
  store.push(stored(2, 'turn.finished'));
  reader.receive([], 2);
  await done;
  expect(ids).toEqual([1, undefined, 2]);
});

test('readers whose events keep being evicted all finish, and send only as much at once as the budget allows', async () => {
  const data = { text: 'x'.repeat(100_000) };
  const store = [1, 2, 3, 4].map((id) => ({ ...stored(id, id === 4 ? 'turn.finished' : 'speech'), data }));
  const read = (after) => nextRound().then(() => from(store)(after));
  const [budget, cache] = [new Budget(700_000), new EventCache(250_000)];
  let [sending, mostSending] = [0, 0];
  const sink = async () => {
    mostSending = Math.max(mostSending, ++sending);
    await nextRound();
    sending--;
  };
  const readers = Array.from({ length: 20 }, () =>
    follow(read, NEVER_MS, { after: 0, turnId: 't1' }, sink, budget, cache),
  );
  await Promise.all(readers.map(({ done }) => done));
  expect(readers.map(({ ids }) => ids)).toEqual(Array(20).fill([1, 2, 3, 4]));
  expect(mostSending).toBeLessThanOrEqual(3);
});
