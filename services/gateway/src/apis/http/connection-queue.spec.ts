import { Server } from 'node:net';
import { setImmediate as nextRound } from 'node:timers/promises';
import { watchConnectionQueue } from './connection-queue';

async function changesFor(rounds: string) {
  const server = new Server();
  const changes = [];
  watchConnectionQueue(server, (isQueueing) => changes.push(isQueueing));
  for (const round of rounds) {
    if (round === 'c') server.emit('connection');
    await nextRound();
  }
  return changes;
}

test.each([
  ['cccc..cccc..', []],
  ['cccccccccc', [true]],
  ['cccccccccc..cccccccccc..', [true, false, true, false]],
])('connections in the rounds %s', async (rounds, expected) => {
  expect([...(await changesFor(rounds))]).toEqual(expected);
});
