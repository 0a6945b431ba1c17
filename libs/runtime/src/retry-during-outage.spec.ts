import { ToolbusError } from '#contracts';
import { retryDuringOutage } from '#runtime';

const outage = new ToolbusError('unavailable', 'Away.');

test('repeats work after an outage, and after nothing else', async () => {
  const { signal } = new AbortController();
  const refusal = new ToolbusError('conflict', 'No.');
  const work = jest.fn().mockRejectedValueOnce(outage).mockResolvedValueOnce(1).mockRejectedValue(refusal);
  expect(await retryDuringOutage(signal, work)).toBe(1);
  await expect(retryDuringOutage(signal, work)).rejects.toBe(refusal);
  expect(work).toHaveBeenCalledTimes(3);
});

test('still tries once after the signal has aborted, and then gives the outage', async () => {
  const work = jest.fn().mockRejectedValue(outage);
  await expect(retryDuringOutage(AbortSignal.abort(), work)).rejects.toBe(outage);
  expect(work).toHaveBeenCalledTimes(1);
});
