import fc from 'fast-check';
import { KeyedQueue } from './keyed-queue';

describe('KeyedQueue', () => {
  it('keeps the order under each key, whichever tasks are late or fail', async () => {
    const item = fc.record({ key: fc.constantFrom('a', 'b'), late: fc.boolean(), fails: fc.boolean() });
    const property = fc.asyncProperty(fc.scheduler(), fc.array(item), async (scheduler, items) => {
      const used = { a: [], b: [] };
      const report = jest.fn();
      const queue = new KeyedQueue(Infinity, report);
      items.forEach(({ key, late, fails }, n) =>
        queue.add(key, 1, async () => {
          if (late) await scheduler.schedule(Promise.resolve());
          if (fails) throw new Error('gone');
          used[key].push(n);
        }),
      );
      await scheduler.waitFor(queue.idle());
      for (const key of ['a', 'b']) {
        expect(used[key]).toEqual(items.flatMap((each, n) => (each.key === key && !each.fails ? [n] : [])));
      }
      expect(report).toHaveBeenCalledTimes(items.filter((each) => each.fails).length);
    });
    await fc.assert(property, { seed: 1 });
  });

  it('drops what exceeds its bytes, and has room again once tasks end', async () => {
    const report = jest.fn();
    const queue = new KeyedQueue(10, report);
    const ran = [];
    const add = (bytes) => queue.add('a', bytes, async () => void ran.push(bytes));
    [6, 5, 4].forEach(add);
    await queue.idle();
    add(10);
    await queue.idle();
    expect(ran).toEqual([6, 4, 10]);
    expect(report).toHaveBeenCalledTimes(1);
  });
});
