import fc from 'fast-check';
import { EventCache, KnownEvents } from './event-cache';
import { EventSequencer, HELD } from './event-sequencer';

const stored = (id, name = 'speech', turn_id = 't1'): any => ({ id, name, turn_id, data: {} });
const delta = (after, text, turn_id = 't1'): any => ({ name: 'text.delta', turn_id, after, data: { text } });

function newSequencer(cache = new EventCache()) {
  const sequencer = new EventSequencer(new KnownEvents(cache));
  sequencer.skipTo(0);
  return sequencer;
}

const plain = ({ id, name, turn_id, after, data }: any) => ({ id, name, turn_id, after, data });

function drain(sequencer) {
  const events = [];
  for (let event = sequencer.next(); event; event = sequencer.next()) events.push(plain(event));
  return events;
}

test('a delta waits for the stored event that it names, and goes before the next', () => {
  const sequencer = newSequencer();
  sequencer.receive(delta(2, 'a'));
  expect([drain(sequencer), sequencer.isBehind]).toEqual([[], true]);
  sequencer.fill({ events: [stored(1), stored(2), stored(3)], more: false });
  expect(drain(sequencer)).toEqual([stored(1), stored(2), delta(2, 'a'), stored(3)]);
  expect(sequencer.isBehind).toBe(false);
});

test('a late delta is dropped only once its own turn has finished', () => {
  const sequencer = newSequencer();
  sequencer.fill({ events: [stored(1), stored(2, 'turn.finished', 't2')], more: false });
  drain(sequencer);
  sequencer.receive(delta(1, 'kept'));
  sequencer.receive(delta(1, 'dropped', 't2'));
  expect(drain(sequencer)).toEqual([delta(1, 'kept')]);
});

test('a page that says there is more leaves it behind', () => {
  const sequencer = newSequencer();
  sequencer.fill({ events: [stored(1)], more: true });
  drain(sequencer);
  expect(sequencer.isBehind).toBe(true);
});

test('for a reader that takes nothing it holds a bounded amount, and voids text that has a hole', () => {
  const sequencer = newSequencer();
  for (let id = 1; id <= 5000; id++) {
    sequencer.receive(stored(id));
    sequencer.receive(delta(1, 'x'.repeat(1000)));
  }
  sequencer.receive(delta(1, 'another turn', 't2'));
  const events = drain(sequencer);
  expect(events.filter((event) => event.id)).toHaveLength(HELD.storedEvents);
  expect(events.filter((event) => !event.id)).toEqual([
    { name: 'text.reset', turn_id: 't1', after: 1, data: {} },
    delta(1, 'another turn', 't2'),
  ]);
  expect(sequencer.isBehind).toBe(true);
});

test('whatever the feed loses or repeats, stored events come once and in order, with deltas in place', () => {
  const step = fc.record({
    isStored: fc.boolean(),
    copies: fc.nat(2),
    reads: fc.boolean(),
    page: fc.integer({ min: 1, max: 5 }),
  });
  const property = fc.property(fc.array(step, { maxLength: 200, size: 'max' }), fc.nat(5), (steps, start) => {
    const sequencer = newSequencer();
    sequencer.skipTo(start);
    const store = Array.from({ length: start }, (_, at) => stored(at + 1));
    const expected = [];
    const given = [];
    const catchUp = (size) => {
      for (given.push(...drain(sequencer)); sequencer.isBehind; given.push(...drain(sequencer))) {
        const rest = store.slice(sequencer.position);
        sequencer.fill({ events: rest.slice(0, size), more: rest.length > size });
      }
    };
    steps.forEach(({ isStored, copies, reads, page }, at) => {
      const event = isStored ? stored(store.length + 1) : delta(store.length, String(at));
      if (isStored) store.push(event);
      if (isStored || copies > 0) expected.push(event);
      for (let copy = 0; copy < (isStored ? copies : Math.min(copies, 1)); copy++) sequencer.receive(event);
      if (reads) catchUp(page);
    });
    sequencer.fill({ events: store.slice(sequencer.position), more: false });
    catchUp(1);
    expect(given).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a delta that a stored reset has overtaken is dropped', () => {
  const sequencer = newSequencer();
  sequencer.fill({ events: [stored(1), stored(2, 'text.reset')], more: false });
  drain(sequencer);
  sequencer.receive(delta(1, 'voided'));
  sequencer.receive(delta(2, 'kept'));
  expect(drain(sequencer)).toEqual([delta(2, 'kept')]);
});

test("conversations share the cache's bytes, and a reader whose events were evicted is behind", () => {
  const cache = new EventCache(3500);
  const [first, second] = [newSequencer(cache), newSequencer(cache)];
  const events = [1, 2].map((id) => ({ ...stored(id), data: { text: 'x'.repeat(1000) } }));
  first.fill({ events, more: false });
  second.fill({ events, more: false });
  expect([drain(first), first.isBehind]).toEqual([[events[0]], true]);
  expect([drain(second), second.isBehind]).toEqual([events, false]);
});
