import { FairSemaphore } from './fair-semaphore';

test("one tenant cannot take another's share, and work that gives up makes room for the next", async () => {
  const semaphore = new FairSemaphore({ total: 10, perTenant: 5 });
  const abandoned = new AbortController();
  const outcomes: string[] = [];
  const acquire = (name: string, bytes: number, signal?: AbortSignal) =>
    semaphore.acquire(name[0], bytes, signal).then((isAdmitted) => outcomes.push(`${name} ${isAdmitted}`));

  const waiting = [acquire('a1', 4), acquire('a2', 4, abandoned.signal), acquire('a3', 1), acquire('a4', 4)];
  await acquire('b1', 5);
  expect(outcomes.splice(0)).toEqual(['a1 true', 'b1 true']);
  abandoned.abort();
  await waiting[2];
  expect(outcomes.splice(0)).toEqual(['a2 false', 'a3 true']);
  semaphore.release('a', 4);
  await waiting[3];
  expect(outcomes).toEqual(['a4 true']);
});
