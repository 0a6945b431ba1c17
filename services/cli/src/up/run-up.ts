import { type Environment, readConfig, withFileValues } from '#config';
import { type RunningServices, startServices } from '#runtime';
import { freePort, installMissingPrograms } from '#servers';
import { createLog } from '#telemetry';
import { URL_FILE } from '../client/find-server';
import { loadServices } from '../services';
import { assertCanListen, chooseGrpcPort, localAddress, localUrl } from './address';
import { DataDirectory } from './data-directory/data-directory';
import { keySettings, OPERATOR_KEY } from './data-directory/keys';
import { showDemo } from './demo/show-demo';
import { NATS_CLIENT, PrivateServers } from './servers/private-servers';
import { say, stopRequested } from './terminal';

export interface UpOptions {
  demo: boolean;
  demoModel?: string;
}

const NATS_HOST = '127.0.0.1';
const TLS_OF_OTHER_SERVERS = /^TOOLBUS_(NATS|DATABASE)_(CA|CERT|KEY)_FILE$/;
const LOOPBACK = '127.0.0.0/8,::1';

/** Runs until it is signalled or cannot go on, and gives the code with which the process should exit. */
export async function runUp(given: Environment, options: UpOptions): Promise<number> {
  const { NATS_URL, DATABASE_URL, ...rest } = withFileValues(given);
  const env = Object.fromEntries(Object.entries(rest).filter(([name]) => !TLS_OF_OTHER_SERVERS.test(name)));
  const config = readConfig(env, []);
  const data = new DataDirectory(config.dataDir);
  await assertCanListen(config.host, config.port);
  const grpcPort = await chooseGrpcPort(config, env);
  if (config.natsPort) await assertCanListen(NATS_HOST, config.natsPort, 'TOOLBUS_NATS_PORT');
  // Links to connect an account hold the port, so it must be known before the services start.
  const port = config.port || (await freePort([grpcPort]));
  const keys = keySettings(data, env);
  installMissingPrograms(say);
  if (NATS_URL || DATABASE_URL) {
    say('`up` ignores NATS_URL and DATABASE_URL. To use your own servers, run `toolbus serve all`.');
  }

  const log = createLog(config.logLevel);
  let end!: (failure?: Error) => void;
  const ended = new Promise<Error | undefined>((resolve) => (end = resolve));
  let isEnding = false;
  void ended.then(() => (isEnding = true));
  void stopRequested().then(() => {
    say('\nStopping once work in flight has ended. After Ctrl-C, warnings of a short outage are normal.');
    end();
  });
  const servers = new PrivateServers(data, [port, grpcPort, config.natsPort ?? 0], {
    restarting: (server, reason) =>
      log[isEnding ? 'debug' : 'error']({ server, reason }, 'Restarting a server'),
    gaveUp: end,
  });
  try {
    const starting = startEverything(servers, config.natsPort, {
      ...env,
      ...keys,
      TOOLBUS_PORT: String(port),
      TOOLBUS_GRPC_PORT: String(grpcPort),
      TOOLBUS_CONNECT_URL: config.connectUrl ?? localUrl(config.host, port),
    });
    const services = await Promise.race([starting, ended.then(() => undefined)]);
    if (services) {
      void services.failed.then(end);
      const url = localUrl(config.host, services.port);
      data.write(URL_FILE, url);
      greet({ url, grpc: localAddress(config.host, grpcPort), natsPort: servers.natsPort }, data, env);
      if (options.demo) void showDemo({ url, data, env: { ...env, ...keys }, model: options.demoModel });
    }
    const failure = await ended;
    if (failure) log.fatal({ err: failure, server_logs: data.path('logs') }, 'Cannot go on');
    await services?.stop();
    return failure ? 1 : 0;
  } finally {
    await servers.stop();
  }
}

async function startEverything(
  servers: PrivateServers,
  natsPort: number | undefined,
  env: Environment,
): Promise<RunningServices> {
  const [addresses, definitions] = await Promise.all([servers.start(natsPort), loadServices()]);
  return startServices(definitions, {
    ...env,
    ...addresses,
    TOOLBUS_EGRESS_ALLOW: env.TOOLBUS_EGRESS_ALLOW ?? LOOPBACK,
    TOOLBUS_NATS_REPLICAS: '1',
  });
}

interface Addresses {
  url: string;
  grpc: string;
  natsPort?: number;
}

function greet({ url, grpc, natsPort }: Addresses, data: DataDirectory, env: Environment): void {
  const operatorKey = env.TOOLBUS_ADMIN_KEY?.trim() ? 'TOOLBUS_ADMIN_KEY' : data.path(OPERATOR_KEY);
  say(`\nToolbus is running at ${url}`);
  say(`  Console       ${url}/`);
  say(`  Data          ${data.path()}`);
  say(`  Operator key  in ${operatorKey}`);
  say(`  gRPC          ${grpc}, without TLS, with reflection`);
  say(
    `  NATS          nats://${NATS_CLIENT.user}@${NATS_HOST}:${natsPort}, password in ${data.path(NATS_CLIENT.passwordFile)}`,
  );
  say(`  API           ${url}/openapi.json\n`);
}
