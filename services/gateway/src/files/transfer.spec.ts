import { Budget, STALL_MS } from '../memory/budget';
import { SILENCE_MS, Transfer, TRANSFER_MS } from './transfer';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** Moves `bytes` every `everyMs` until that fails. */
function start(everyMs: number, bytes: number, slots = new Budget(2)) {
  const disconnection = new AbortController();
  const transfer = new Transfer(slots.add('tenant', 1), [disconnection.signal]);
  const state = { disconnection, failure: undefined as string | undefined };
  const move = async () => {
    for (;;) {
      await transfer.awaitClient(() => new Promise((resolve) => setTimeout(resolve, everyMs)));
      transfer.count(bytes);
    }
  };
  move().catch((error: Error) => {
    state.failure = error.message;
    transfer.end();
  });
  return state;
}

test.each([
  ['is silent', SILENCE_MS + 1, SILENCE_MS],
  ['trickles', SILENCE_MS - 1, TRANSFER_MS],
])('a client that %s is cut off', async (_kind, everyMs, limitMs) => {
  const transfer = start(everyMs, 1);
  await jest.advanceTimersByTimeAsync(limitMs - 1);
  expect(transfer.failure).toBeUndefined();
  await jest.advanceTimersByTimeAsync(1);
  expect(transfer.failure).toContain('too slowly');
});

test('a client that has gone is not waited for', async () => {
  const transfer = start(SILENCE_MS - 1, 1);
  transfer.disconnection.abort();
  await jest.advanceTimersByTimeAsync(0);
  expect(transfer.failure).toContain('connection ended');
});

test.each([
  ['trickles loses', 1, expect.stringContaining('too slowly')],
  ['makes progress keeps', 100_000, undefined],
])('a client that %s a slot that another needs', async (_kind, bytes, failure) => {
  const slots = new Budget(1);
  const transfer = start(1000, bytes, slots);
  await jest.advanceTimersByTimeAsync(STALL_MS);
  void slots.reserve('other', 1);
  await jest.advanceTimersByTimeAsync(5000);
  expect(transfer.failure).toEqual(failure);
});
