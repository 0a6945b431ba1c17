import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { connect } from 'nats';
import { createNatsServer, freePort, type PrivateServer, startNatsServer } from '#servers';
import { temporaryDirectory } from '../temporary-directory';
import { until } from '../waiting';

const CLIENTS = { client: randomUUID(), other: randomUUID() };

interface NatsNode {
  url: string;
  port: number;
  readonly pid: number | undefined;
  /** kill -9. */
  kill(): Promise<void>;
  /** Starts it again on the same port, with an empty store if `wipe` is set. */
  start(options?: { wipe?: boolean }): Promise<void>;
  restart(options?: { wipe?: boolean }): Promise<void>;
  freeze(): void;
  resume(): void;
}

/** Its controls act on every node; those in `nodes` act on one. */
export interface TestNats extends Omit<NatsNode, 'pid' | 'port'> {
  nodes: NatsNode[];
  /** For the `connect` of the `nats` client, which ignores credentials in a URL. */
  connectionOptions: { servers: string[]; user: string; pass: string };
  /** The same for an outside client, in one of two accounts that can reach only the API. */
  clientOptions(user?: keyof typeof CLIENTS): TestNats['connectionOptions'];
  /** Ends it for good and removes its store. */
  stop(): Promise<void>;
}

export async function startNats({ nodes: size = 1 } = {}): Promise<TestNats> {
  const home = temporaryDirectory();
  const password = randomUUID();
  const directoryOf = (index: number) => join(home.path, `node-${index}`);
  const servers =
    size === 1
      ? [await startNatsServer({ directory: directoryOf(0), password, clients: CLIENTS })]
      : await startCluster(size, password, directoryOf);
  const nodes = servers.map((server, index) => controlsOf(server, directoryOf(index)));
  const onAll = async (act: (node: NatsNode) => Promise<void>) => void (await Promise.all(nodes.map(act)));
  const nats: TestNats = {
    url: nodes.map((node) => node.url).join(','),
    nodes,
    connectionOptions: {
      servers: nodes.map((node) => new URL(node.url).host),
      user: new URL(nodes[0]!.url).username,
      pass: password,
    },
    clientOptions: (user = 'client') => ({ ...nats.connectionOptions, user, pass: CLIENTS[user] }),
    kill: () => onAll((node) => node.kill()),
    start: (options) => onAll((node) => node.start(options)),
    restart: (options) => nats.kill().then(() => nats.start(options)),
    freeze: () => nodes.forEach((node) => node.freeze()),
    resume: () => nodes.forEach((node) => node.resume()),
    stop: () => nats.kill().then(home.remove),
  };
  if (size > 1) await untilFormed(nats);
  return nats;
}

async function startCluster(size: number, password: string, directoryOf: (index: number) => string) {
  const allRoutePorts = await Promise.all(Array.from({ length: size }, () => freePort()));
  return Promise.all(
    allRoutePorts.map(async (routePort, index) => {
      const options = { directory: directoryOf(index), password, clients: CLIENTS };
      const server = createNatsServer(options, await freePort(), { routePort, allRoutePorts });
      await server.process.start();
      return server;
    }),
  );
}

/** A new cluster has a leader before that leader knows every node, so only placing a stream proves it whole. */
async function untilFormed({ connectionOptions, nodes }: TestNats): Promise<void> {
  const connection = await connect(connectionOptions);
  try {
    const { streams } = await connection.jetstreamManager({ checkAPI: false, timeout: 2000 });
    const probe = { name: 'probe', num_replicas: nodes.length };
    const placeAndRemove = () => streams.add(probe).then(() => streams.delete(probe.name));
    await until('the NATS cluster to form', () => placeAndRemove().catch(() => false));
  } finally {
    await connection.close();
  }
}

function controlsOf({ url, port, process }: PrivateServer, directory: string): NatsNode {
  const start: NatsNode['start'] = async ({ wipe } = {}) => {
    if (wipe) await rm(join(directory, 'jetstream'), { recursive: true, force: true });
    await process.start();
  };
  return {
    url,
    port,
    get pid() {
      return process.pid;
    },
    kill: () => process.kill(),
    start,
    restart: (options) => process.kill().then(() => start(options)),
    freeze: () => process.signal('SIGSTOP'),
    resume: () => process.signal('SIGCONT'),
  };
}
