import { ToolbusError } from '#contracts';
import { Waits } from './waits';

const NEVER_MS = 3_600_000;

function waitFor(sweepMs, { start = async (_receive) => 'running', read = async () => 'running' }: any) {
  const stopping = new AbortController();
  const client = new AbortController();
  const waits = new Waits(
    { sweepMs, tenantWaits: 1 } as any,
    { onDrain() {}, stopping: stopping.signal } as any,
  );
  const stop = jest.fn();
  let receive;
  const pending = {
    waiter: { tenantId: 't' },
    listen: (given) => ((receive = given), stop),
    start: () => start(receive),
    read,
    isSettled: (state) => state.startsWith('done'),
  };
  return { state: waits.untilSettled<string>(pending, client.signal), stop, stopping, client };
}

test('an outcome that overtakes the first answer is kept, and costs no read', async () => {
  const read = jest.fn();
  const { state, stop } = waitFor(NEVER_MS, { start: async (receive) => (receive('done'), 'running'), read });
  expect([await state, read.mock.calls.length, stop.mock.calls.length]).toEqual(['done', 0, 1]);
});

test('a hint without a state has it read at once', async () => {
  const { state } = waitFor(NEVER_MS, {
    start: async (receive) => (receive(), 'running'),
    read: async () => 'done',
  });
  expect(await state).toBe('done');
});

test('a lost broadcast is made up for by reading, through an outage too', async () => {
  const read = jest.fn(async () => 'done').mockRejectedValueOnce(new ToolbusError('unavailable', 'Down.'));
  expect(await waitFor(5, { read }).state).toBe('done');
});

test.each(['client', 'stopping'])(
  'an abort of the %s signal gives the last state and stops listening',
  async (cause) => {
    const waiting = waitFor(NEVER_MS, {});
    await new Promise(setImmediate);
    waiting[cause].abort();
    expect([await waiting.state, waiting.stop.mock.calls.length]).toEqual(['running', 1]);
  },
);

test('a read that hangs does not hold up a broadcast', async () => {
  let receive;
  const read = () => (receive('done'), new Promise(() => undefined));
  expect(await waitFor(5, { start: async (given) => ((receive = given), 'running'), read }).state).toBe(
    'done',
  );
});

test('work that is deleted meanwhile ends the wait with that refusal', async () => {
  const { state } = waitFor(5, { read: () => Promise.reject(new ToolbusError('not_found', 'Gone.')) });
  await expect(state).rejects.toMatchObject({ code: 'not_found' });
});

test('a refused start stops listening', async () => {
  const { state, stop } = waitFor(NEVER_MS, { start: () => Promise.reject(new Error('Refused')) });
  await expect(state).rejects.toThrow('Refused');
  expect(stop).toHaveBeenCalledTimes(1);
});

test('a wait that is cut short in an outage gives the last state even if that is large', async () => {
  const large = 'running'.repeat(10_000);
  const read = () => Promise.reject(new ToolbusError('unavailable', 'Down.'));
  const { state, stopping } = waitFor(NEVER_MS, { start: async () => large, read });
  await new Promise(setImmediate);
  stopping.abort();
  expect(await state).toBe(large);
});
