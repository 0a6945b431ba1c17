import { WorkerCalled } from '#contracts';
import { gate } from '#testing';
import { Budget } from '../memory/budget';
import { Wait } from '../waiting/wait';
import { WorkerStream } from './worker-handlers';

test.each([
  ['its own backlog is full', 1e9, 17],
  ["its tenant's memory is used up", 20e6, 2],
])('a worker that does not read is given no more calls once %s', async (_when, budgetBytes, taken) => {
  const listeners = new Map();
  const [sent, undelivered, addresses] = [[], [], []];
  const bus: any = {
    listen: (broadcast, key, listener) => (
      listeners.set(broadcast, listener),
      addresses.push(key),
      () => undefined
    ),
    broadcast: (_broadcast, _token, { type, stream }) => type === 'undelivered' && undelivered.push(stream),
  };
  const [wait, reading] = [new Wait(), gate()];
  const offer = { tenantId: 't', workerId: 'w', savedTools: new Set(['job']) };
  const stream = new WorkerStream(bus, new Budget(budgetBytes), wait, offer, 0);
  const done = stream.pipeTo(({ name }) => (sent.push(name), reading.wait()));
  const call = (token) => listeners.get(WorkerCalled)({ token, arguments: { text: 'x'.repeat(4e6) } });

  for (let token = 0; token < 20; token++) call(token);
  expect([sent.length - 1, undelivered.length]).toEqual([taken, 20 - taken]);
  reading.open();
  await new Promise(setImmediate);
  call('later');
  expect(sent.length - 1).toBe(taken + 1);
  // An executor would take a call to a refused address for undelivered, and send it a second time.
  expect(undelivered.filter((address) => addresses.at(-1).includes(address))).toEqual([]);
  wait.end();
  await done;
});
