import type { ServiceName } from '#contracts';
import { freePort, ServerProcess } from '#servers';
import { isReady } from '../http/client';
import { ensureBuilt, neutralEnv, TOOLBUS_COMMAND } from '../project';
import { until } from '../waiting';
import type { Deployment, DeployOptions, Env } from './deployment';

const START_TIMEOUT_MS = 110_000;

class Replica {
  readonly process: ServerProcess;
  readonly url: string;
  readonly grpcAddress: string;
  private overrides: Env = {};
  private lastOutput = '';

  constructor(
    readonly service: ServiceName,
    env: Env,
    write: (text: string) => void,
    private readonly startPatienceMs: number,
  ) {
    this.url = `http://127.0.0.1:${env.TOOLBUS_PORT}`;
    this.grpcAddress = `127.0.0.1:${env.TOOLBUS_GRPC_PORT}`;
    this.process = new ServerProcess({
      name: service,
      program: process.execPath,
      args: [TOOLBUS_COMMAND, 'serve', service],
      prepare: () => ({ env: { ...neutralEnv(), ...env, ...this.overrides } }),
      stopSignal: 'SIGTERM',
      abortSignal: 'SIGKILL',
      onOutput: (text) => {
        this.lastOutput = (this.lastOutput + text).slice(-4000);
        write(text);
      },
    });
  }

  async start(overrides: Env = {}): Promise<void> {
    this.overrides = overrides;
    await this.process.start();
    const probe = () => {
      if (!this.process.pid) throw new Error(`${this.service} ended at start:\n${this.lastOutput}`);
      return isReady(this.url);
    };
    await until(`${this.service} to be ready`, probe, this.startPatienceMs);
  }
}

/** Runs `toolbus serve` once for each item of `services`, where a name may repeat. */
export async function deployAsProcesses(
  services: ServiceName[],
  env: Env,
  write: (text: string) => void,
  { gatewayPort, startPatienceMs = START_TIMEOUT_MS }: DeployOptions,
): Promise<Deployment> {
  await ensureBuilt();
  const replicas: Replica[] = [];
  for (const [index, service] of services.entries()) {
    const port = (index === services.indexOf('gateway') && gatewayPort) || (await freePort());
    const ports = { TOOLBUS_PORT: String(port), TOOLBUS_GRPC_PORT: String(await freePort()) };
    replicas.push(new Replica(service, { ...env, ...ports }, write, startPatienceMs));
  }
  const replicasOf = (name: ServiceName) => replicas.filter(({ service }) => service === name);
  const find = (service: ServiceName, index = 0): Replica => {
    const replica = replicasOf(service)[index];
    if (!replica) throw new Error(`This Toolbus has no replica ${index} of ${service}.`);
    return replica;
  };
  const stop = async () => void (await Promise.all(replicas.map(({ process }) => process.kill())));
  await Promise.all(replicas.map((replica) => replica.start())).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    urlsOf: (service) => replicasOf(service).map(({ url }) => url),
    grpcAddresses: replicasOf('gateway').map(({ grpcAddress }) => grpcAddress),
    controls: {
      kill: (service, index) => find(service, index).process.kill(),
      terminate(service, index) {
        const { process } = find(service, index);
        process.signal('SIGTERM');
        return process.ended;
      },
      freeze: (service, index) => find(service, index).process.signal('SIGSTOP'),
      resume: (service, index) => find(service, index).process.signal('SIGCONT'),
      start: (service, index, overrides) => find(service, index).start(overrides),
      async restart(service, index, overrides) {
        await find(service, index).process.kill();
        await find(service, index).start(overrides);
      },
      pid: (service, index) => find(service, index).process.pid,
    },
    stop,
  };
}
