import { once } from 'node:events';
import { createServer } from 'node:net';

// Each copy has a memory of its own, as each process has.
function loadCopy() {
  let copy;
  jest.isolateModules(() => (copy = jest.requireActual('./free-port')));
  return copy.freePort;
}

test('takers that know nothing of each other never get the same port, though none listens yet', async () => {
  const takers = Array.from({ length: 6 }, loadCopy);
  const ports = new Set();
  for (let round = 0; round < 100; round++) for (const freePort of takers) ports.add(await freePort());
  expect(ports.size).toBe(600);
});

test('a server can listen on the port that it was given', async () => {
  const port = await loadCopy()();
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  expect(server.address()).toMatchObject({ port });
  server.close();
});
