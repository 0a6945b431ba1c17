import fc from 'fast-check';
import { ToolbusError } from '#contracts';
import { batched } from './batched';

function recording(fail: (items: number[]) => Error | false = () => false, options = {}) {
  const batches: number[][] = [];
  const add = batched(async (items: number[]) => {
    batches.push(items);
    const error = fail(items);
    if (error) throw error;
    return items.map((item) => item * 10);
  }, options);
  return { batches, add };
}

test('items of one round of the event loop go together, up to the size limit, with no timer', async () => {
  const { batches, add } = recording(undefined, { maxSize: 3 });
  const results = Promise.all([1, 2, 3, 4, 5].map(add));
  await new Promise(setImmediate);
  expect(batches).toEqual([[1, 2, 3]]);
  expect(await results).toEqual([10, 20, 30, 40, 50]);
  expect(batches.slice(1)).toEqual([[4, 5]]);
});

test('a bad item fails alone', async () => {
  const reason = new Error('bad');
  const { add } = recording((items) => items.includes(3) && reason);
  expect(await Promise.allSettled([1, 2, 3, 4].map(add))).toMatchObject([
    { value: 10 },
    { value: 20 },
    { reason },
    { value: 40 },
  ]);
});

test('an outage fails the batch without another try, since it may have committed', async () => {
  const reason = new ToolbusError('unavailable', 'Down.');
  const { batches, add } = recording((items) => items.includes(2) && reason);
  expect(await Promise.allSettled([1, 2, 3].map(add))).toMatchObject(Array(3).fill({ reason }));
  expect(await add(4)).toBe(40);
  expect(batches).toEqual([[1, 2, 3], [4]]);
});

test('under any timing, each item runs once, and those of one key run in order and never together', async () => {
  const small = fc.integer({ min: 1, max: 4 });
  const keyLists = fc.array(fc.constantFrom('a', 'b', 'c', 'd', 'e'), { maxLength: 30, size: 'max' });
  const property = fc.asyncProperty(
    fc.scheduler(),
    keyLists,
    small,
    small,
    async (clock, keys, maxSize, concurrency) => {
      const running = new Set<number[]>();
      const started: number[] = [];
      const run = async (items: number[]) => {
        running.add(items);
        started.push(...items);
        const busy = [...running].flat().map((item) => keys[item]);
        if (new Set(busy).size < busy.length || running.size > concurrency || items.length > maxSize)
          started.push(-1);
        await clock.schedule(Promise.resolve());
        running.delete(items);
        return items;
      };
      const add = batched(run, { maxSize, concurrency, keyOf: (item) => keys[item] });
      const items = [...keys.keys()];
      expect(await clock.waitFor(Promise.all(items.map(add)))).toEqual(items);
      const byKey = (list: number[]) =>
        list.toSorted((a, b) => String(keys[a]).localeCompare(String(keys[b])));
      expect(byKey(started)).toEqual(byKey(items));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

describe('with sizes and tenants', () => {
  const KB = 1024;
  type Item = { name: string; bytes: number; key: string };

  /** The first letter of a name is its tenant. A batch runs until the test ends it. */
  function held() {
    const batches: string[] = [];
    const ends = new Map<string, () => void>();
    const write = batched(
      (items: Item[]) => {
        const names = items.map(({ name }) => name).join(' ');
        batches.push(names);
        return new Promise<Item[]>((resolve) => ends.set(names, () => resolve(items)));
      },
      { bytesOf: ({ bytes }) => bytes, tenantOf: ({ name }) => name.charAt(0), keyOf: ({ key }) => key },
    );
    const add = (name: string, bytes = 1, key = name) => void write({ name, bytes, key });
    /** The batches that start within this time. */
    const started = async (ms = 1) => {
      await jest.advanceTimersByTimeAsync(ms);
      return batches.splice(0);
    };
    return { add, started, end: (names: string) => ends.get(names)!() };
  }

  beforeEach(() => void jest.useFakeTimers());
  afterEach(() => void jest.useRealTimers());

  test('small items of all tenants share a batch, up to 2 MB', async () => {
    const { add, started, end } = held();
    for (const tenant of 'abcdefghij') add(tenant, 256 * KB);
    expect(await started()).toEqual(['a b c d e f g h']);
    end('a b c d e f g h');
    expect(await started()).toEqual(['i j']);
  });

  test('large items share no batch with another tenant, and small ones pass them', async () => {
    const { add, started, end } = held();
    for (const name of ['a1', 'a2']) add(name, 4000 * KB);
    for (const name of ['b1', 'b2', 'c1']) add(name, 300 * KB);
    for (const name of ['a3', 'd1']) add(name);
    expect(await started()).toEqual(['a1', 'b1 b2', 'c1', 'a3 d1']);
    end('a1');
    expect(await started()).toEqual(['a2']);
  });

  test('a small item does not pass a large one with the same key', async () => {
    const { add, started, end } = held();
    add('a1', 4000 * KB);
    add('a2', 4000 * KB, 'same');
    add('a3', 1, 'same');
    expect(await started()).toEqual(['a1']);
    end('a1');
    expect(await started()).toEqual(['a2']);
    end('a2');
    expect(await started()).toEqual(['a3']);
  });

  test('a slow batch lets others start, and its tenants go apart until it ends', async () => {
    const { add, started, end } = held();
    for (const name of ['a1', 'b1']) add(name);
    expect(await started()).toEqual(['a1 b1']);
    for (const name of ['a2', 'b2', 'c1', 'd1']) add(name);
    expect(await started(50)).toEqual([]);
    expect(await started(60)).toEqual(['a2', 'b2', 'c1 d1']);
    for (const names of ['a1 b1', 'a2', 'b2', 'c1 d1']) end(names);
    for (const name of ['a3', 'b3']) add(name);
    expect(await started()).toEqual(['a3 b3']);
  });

  test('one tenant holds at most two statements, and all tenants four', async () => {
    const { add, started } = held();
    const batches: string[] = [];
    for (const name of ['a1', 'a2', 'a3', 'a4', 'b1', 'c1', 'd1']) {
      add(name);
      batches.push(...(await started(1000)));
    }
    expect(batches).toEqual(['a1', 'a2', 'b1', 'c1']);
  });
});
