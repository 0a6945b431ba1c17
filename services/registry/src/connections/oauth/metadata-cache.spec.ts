import { MetadataCache } from './metadata-cache';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('shares one read, and keeps no failure', async () => {
  const read = jest.fn().mockRejectedValueOnce(new Error('Down')).mockResolvedValue('first');
  const cache = new MetadataCache(read);

  await expect(cache.get('tenant', 'url')).rejects.toThrow('Down');

  expect(await Promise.all([cache.get('tenant', 'url'), cache.get('tenant', 'url')])).toEqual([
    'first',
    'first',
  ]);
  expect(read).toHaveBeenCalledTimes(2);
});

test('serves an old answer until a new one has been read', async () => {
  const read = jest
    .fn()
    .mockResolvedValueOnce('first')
    .mockRejectedValueOnce(new Error('Down'))
    .mockResolvedValue('second');
  const cache = new MetadataCache(read);
  const answers: unknown[] = [];

  for (let round = 0; round < 4; round++) {
    answers.push(await cache.get('tenant', 'url'));
    await jest.advanceTimersByTimeAsync(5 * 60_000);
  }

  expect(answers).toEqual(['first', 'first', 'first', 'second']);
});
