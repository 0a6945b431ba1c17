import type { Server } from 'node:net';

const ROUNDS_THAT_SHOW_A_QUEUE = 8;

/**
 * Node takes one new connection in each round of its event loop, so under load they can wait in the kernel for
 * seconds, where nothing can refuse them. This says when they do, which shows as a connection in every round.
 */
export function watchConnectionQueue(server: Server, onChange: (isQueueing: boolean) => void): void {
  let rounds = 0;
  let hasConnected = false;

  function endRound(): void {
    if (hasConnected) {
      hasConnected = false;
      if (++rounds === ROUNDS_THAT_SHOW_A_QUEUE) onChange(true);
      setImmediate(endRound);
    } else {
      if (rounds >= ROUNDS_THAT_SHOW_A_QUEUE) onChange(false);
      rounds = 0;
    }
  }

  server.on('connection', () => {
    if (rounds === 0 && !hasConnected) setImmediate(endRound);
    hasConnected = true;
  });
}
