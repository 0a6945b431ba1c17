import { setImmediate as nextRound } from 'node:timers/promises';
import { TenantSlots } from './tenant-slots';

test("a tenant's queue does not come before another tenant's work", async () => {
  const slots = new TenantSlots(1, 'exports');
  const started: string[] = [];
  const run = (tenant: string) =>
    slots.run(tenant, async () => {
      started.push(tenant);
      await nextRound();
    });
  await Promise.all(['a', 'a', 'a', 'a', 'b'].map(run));
  expect(started).toEqual(['a', 'a', 'b', 'a', 'a']);
});
