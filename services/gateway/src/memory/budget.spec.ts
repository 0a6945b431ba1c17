import { Budget, STALL_MS } from './budget';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const pass = (ms = 0) => jest.advanceTimersByTimeAsync(ms);

function fill(budget: Budget, holder: string, amount: number) {
  const held = [];
  for (let next; (next = budget.tryReserve(holder, amount));) held.push(next);
  return held;
}

test('a holder gets half of what is free, which leaves room for the next', () => {
  const budget = new Budget(64);
  expect(['a', 'b', 'c'].map((holder) => fill(budget, holder, 1).length)).toEqual([32, 16, 8]);
});

test('a first reservation may have any size, and nothing follows until it is released', () => {
  const budget = new Budget(10);
  const large = budget.tryReserve('a', 50);
  expect(budget.tryReserve('b', 1)).toBeUndefined();
  large.release();
  large.release();
  expect(fill(budget, 'b', 1)).toHaveLength(5);
});

test('holders that wait are served in turn', async () => {
  const budget = new Budget(1);
  const first = budget.add('flood', 1);
  const order = [];
  for (const holder of ['flood', 'flood', 'flood', 'quiet']) {
    void budget.reserve(holder, 1).then(({ release }) => (order.push(holder), release()));
  }
  first.release();
  await pass();
  expect(order).toEqual(['flood', 'quiet', 'flood', 'flood']);
});

test('a waiter is refused when its time is up or its client goes, and the one behind it moves up', async () => {
  const budget = new Budget(10);
  budget.add('a', 1);
  const client = new AbortController();
  const outcomes = [];
  for (const [amount, options] of [
    [9, { waitMs: 100 }],
    [9, { signal: client.signal }],
    [1, {}],
  ] as const) {
    budget.reserve('a', amount, options).then(
      () => outcomes.push('granted'),
      ({ code }) => outcomes.push(code),
    );
  }
  await pass(100);
  expect(outcomes).toEqual(['unavailable']);
  client.abort();
  await pass();
  expect(outcomes).toEqual(['unavailable', 'unavailable', 'granted']);
});

test('stalled clients are disconnected only when they keep someone out', async () => {
  const budget = new Budget(10);
  const held = fill(budget, 'a', 1);
  await pass(1000);
  let disconnected = 0;
  for (const reservation of held) reservation.onStall(() => (disconnected++, reservation.release()));
  await pass(2 * STALL_MS);
  expect(disconnected).toBe(0);
  const waiting = budget.reserve('a', 1);
  await pass(1000);
  expect([disconnected, (await waiting).amount]).toEqual([5, 1]);
});

test('a stalled client that holds little is left alone while others queue', async () => {
  const budget = new Budget(10);
  const disconnect = jest.fn();
  fill(budget, 'a', 1)[0].onStall(disconnect);
  void budget.reserve('a', 1);
  await pass(2 * STALL_MS);
  expect(disconnect).not.toHaveBeenCalled();
});

test("one holder's stalled clients do not get another's slow client disconnected", async () => {
  const budget = new Budget(20);
  const disconnected = new Set();
  const held = { flood: fill(budget, 'flood', 1), slow: [budget.add('slow', 1)] };
  for (const [holder, reservations] of Object.entries(held)) {
    for (const one of reservations) one.onStall(() => (disconnected.add(holder), one.release()));
  }
  const waiting = budget.reserve('flood', 1);
  await pass(STALL_MS + 1000);
  await waiting;
  expect([...disconnected]).toEqual(['flood']);
});
