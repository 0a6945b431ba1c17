import { once } from 'node:events';
import { type AddressInfo, connect as dial, createServer, type Socket } from 'node:net';

/** Stands between a client and Toolbus, to break their connections. */
export async function cableTo(url: string) {
  const sockets = new Set<Socket>();
  const cable = {
    url: '',
    requests: [] as string[],
    loseReplyTo: '',
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  const server = createServer((near) => {
    const far = dial(Number(new URL(url).port), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on('error', () => {}).on('close', () => to.destroy()));
      from.pipe(to);
    }
    near.on('data', (bytes) => {
      cable.requests.push(bytes.toString('utf8', 0, 100));
      if (!cable.loseReplyTo || !bytes.includes(cable.loseReplyTo)) return;
      cable.loseReplyTo = '';
      far
        .unpipe(near)
        .once('data', () => near.destroy())
        .resume();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = async () => void (cable.cut(), server.close());
  return Object.assign(cable, { stop, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}
