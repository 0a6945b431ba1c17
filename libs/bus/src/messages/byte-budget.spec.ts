import { Empty } from 'nats';
import { ByteBudget } from './byte-budget';
import { natsMessage } from './nats-message';

/** The first letter of a name is its tenant. Admitted work runs until the test ends it. */
function budgetOf(maxWaitMs?: number) {
  const budget = new ByteBudget(maxWaitMs);
  const running = new Map<string, () => void>();
  const refused: string[] = [];
  const add = (megabytes: number, ...names: string[]) => {
    const message = natsMessage(Empty, { bodyId: 'id', bodyBytes: String(megabytes * 1024 * 1024) });
    for (const name of names) {
      budget
        .run(message, name.charAt(0), () => new Promise<void>((end) => running.set(name, end)))
        .catch((error) => refused.push(`${name} ${error.code}`));
    }
  };
  const runningAfter = async (...ended: string[]) => {
    for (const name of ended) running.get(name)!();
    for (const name of ended) running.delete(name);
    await jest.advanceTimersByTimeAsync(0);
    return [...running.keys()];
  };
  return { budget, add, runningAfter, refused };
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test('a tenant gets half of the budget, and a full budget is handed on round robin', async () => {
  const { add, runningAfter } = budgetOf();
  add(6, 'a1', 'a2', 'a3', 'a4', 'b1', 'b2', 'c1');
  expect(await runningAfter()).toEqual(['a1', 'a2', 'b1', 'b2']);
  expect(await runningAfter('a1')).toEqual(['a2', 'b1', 'b2', 'a3']);
  expect(await runningAfter('a2')).toEqual(['b1', 'b2', 'a3', 'c1']);
});

test('bodies above the budget run one at a time, and hold up none of up to 8 MB', async () => {
  const { add, runningAfter } = budgetOf();
  add(60, 'a1', 'a2', 'a3', 'b1');
  add(4, 'a4', 'c1');
  expect(await runningAfter()).toEqual(['a1', 'a4', 'c1']);
  expect(await runningAfter('a1', 'a4', 'c1')).toEqual(['a2']);
  expect(await runningAfter('a2')).toEqual(['b1']);
  expect(await runningAfter('b1')).toEqual(['a3']);
});

test('a message that waits too long is refused, and lets those behind it start', async () => {
  const { add, runningAfter, refused } = budgetOf(1000);
  add(8, 'a1', 'a2');
  await jest.advanceTimersByTimeAsync(500);
  add(1, 'a3');
  expect(await runningAfter()).toEqual(['a1']);
  await jest.advanceTimersByTimeAsync(500);
  expect([await runningAfter(), refused]).toEqual([['a1', 'a3'], ['a2 unavailable']]);
});

test('one tenant can have 512 messages waiting, which leaves room for others', async () => {
  const { budget, add, runningAfter, refused } = budgetOf();
  add(60, 'a');
  await runningAfter();
  add(60, ...Array.from({ length: 513 }, (_, n) => `a${n}`), 'b1');
  await runningAfter();
  expect(refused).toEqual(['a512 unavailable']);
  budget.rejectWaiting();
  expect(await runningAfter('a')).toEqual([]);
  expect(refused).toHaveLength(514);
});
