import { MemoryBudget } from './memory-budget';

const queue = (tenantId: string, tool: string) => ({ tenantId, tool });

test('a full tool or tenant holds up no other, and freed bytes go to who has waited longest', async () => {
  const budget = new MemoryBudget({ replica: 100, tenant: 20, tool: 10 });
  const granted: string[] = [];
  const reserve = (name: string, tenant: string, tool: string, bytes = 10) => {
    const reservation = budget.reserve(queue(tenant, tool), bytes);
    void reservation.granted.then(() => granted.push(name));
    return reservation;
  };
  const first = reserve('first', 'a', 'x');
  const withdrawn = reserve('withdrawn', 'a', 'x');
  reserve('same tool', 'a', 'x');
  reserve('other tool', 'a', 'y');
  reserve('third tool', 'a', 'z');
  reserve('oversized', 'b', 'x', 50);
  await Promise.resolve();
  expect(granted.splice(0)).toEqual(['first', 'other tool', 'oversized']);

  withdrawn.release();
  first.release();
  first.release();
  await Promise.resolve();
  expect([granted, budget.room(queue('a', 'z'))]).toEqual([['same tool'], 0]);
});

test('work that has waited too long is refused, and takes no bytes later', async () => {
  const budget = new MemoryBudget({ replica: 10, tenant: 10, tool: 10 });
  const held = budget.reserve(queue('a', 'x'), 10);
  const work = jest.fn();
  await expect(budget.run(queue('a', 'x'), 10, work, 1)).rejects.toMatchObject({ code: 'unavailable' });
  held.release();
  expect([work.mock.calls, budget.room(queue('a', 'x'))]).toEqual([[], 10]);
});
