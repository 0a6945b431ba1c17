import { WorkerCalled } from '#contracts';
import { gate } from '#testing';
import { Budget } from '../memory/budget';
import { Wait } from '../waiting/wait';
import { WorkerStream } from './worker-handlers';

test.each([
  ['its own backlog is full', 1e9, 5],
  ["its tenant's memory is used up", 20e6, 2],
])('a worker that does not read is given no more calls once %s', async (_when, budgetBytes, taken) => {
  const listeners = new Map();
  const [sent, undelivered] = [[], []];
  const bus: any = {
    listen: (broadcast, _key, listener) => (listeners.set(broadcast, listener), () => undefined),
    broadcast: (_broadcast, token, { type }) => type === 'undelivered' && undelivered.push(token),
  };
  const [wait, reading] = [new Wait(), gate()];
  const offer = { tenantId: 't', workerId: 'w', savedTools: new Set(['job']) };
  const stream = new WorkerStream(bus, new Budget(budgetBytes), wait, offer, 0);
  const done = stream.pipeTo(({ name }) => (sent.push(name), reading.wait()));
  const call = (token) => listeners.get(WorkerCalled)({ token, arguments: { text: 'x'.repeat(4e6) } });

  for (let token = 0; token < 10; token++) call(token);
  expect([sent.length - 1, undelivered.length]).toEqual([taken, 10 - taken]);
  reading.open();
  await new Promise(setImmediate);
  call('later');
  expect(sent.length - 1).toBe(taken + 1);
  wait.end();
  await done;
});
