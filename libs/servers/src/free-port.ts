import { AsyncResource } from 'node:async_hooks';
import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { SetupError } from './setup-error';

// Below the range that outgoing connections draw from, so that none takes the port while its server restarts.
const FIRST_PORT = 15_000;
const LAST_PORT = 32_000;
const TRIES = 200;

// An open socket keeps the async context that made it alive. Under Jest, a caller's holds its whole test file.
const createLock = AsyncResource.bind((): Socket => createSocket('udp4').unref());

/** A loopback TCP port that nothing listens on. While this process lives, no caller in any process is given it again. */
export async function freePort(reserved: number[] = []): Promise<number> {
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (reserved.includes(port) || !(await claim(port))) continue;
    if (!(await listenFault('127.0.0.1', port))) return port;
  }
  throw new SetupError(`Found no free loopback port between ${FIRST_PORT} and ${LAST_PORT}.`);
}

/**
 * A TCP port looks free to other processes while its server starts or restarts. So the UDP port of the same number
 * serves as its lock: it is not in the server's way, and is released however this process ends.
 */
async function claim(port: number): Promise<boolean> {
  const lock = createLock();
  try {
    await once(lock.bind(port, '127.0.0.1'), 'listening');
    return true;
  } catch {
    lock.close();
    return false;
  }
}

/** Why this process could not listen there, or nothing if it could. */
export function listenFault(host: string, port: number): Promise<NodeJS.ErrnoException | undefined> {
  return new Promise((resolve) => {
    const server = createServer().once('error', resolve);
    server.listen(port, host, () => server.close(() => resolve(undefined)));
  });
}
