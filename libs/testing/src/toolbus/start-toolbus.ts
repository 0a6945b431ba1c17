import { randomUUID } from 'node:crypto';
import type { ServiceName, TenantLimits } from '#contracts';
import { freePort } from '#servers';
import { type Client, createClient } from '../http/client';
import { createDatabase, type TestDatabase } from '../servers/database';
import { startNats, type TestNats } from '../servers/nats';
import { startPostgres, type TestPostgres } from '../servers/postgres';
import { deployAsProcesses } from './as-processes';
import type { Env, ProcessControls } from './deployment';
import { deployInProcess, existingServices } from './in-process';

export interface ToolbusOptions {
  env?: Env;
  services?: ServiceName[];
  /** Runs each service as its own `toolbus serve`. `replicas` implies it. */
  processes?: boolean;
  replicas?: number | Partial<Record<ServiceName, number>>;
  /** 3 gives a cluster that keeps three copies of each stream. */
  natsNodes?: 1 | 3;
  /** Gives it a PostgreSQL of its own with fsync on, which `postgres` controls. */
  ownPostgres?: boolean;
  /** Sets `TOOLBUS_PUBLIC_URL` to its first gateway, so that its links can be followed. */
  ownPublicUrl?: boolean;
  /** How long a process may take to become ready. The default fits in Jest's time limit. */
  startPatienceMs?: number;
}

export interface TestTenant extends Client {
  id: string;
  apiKey: string;
  webhookSecret: string;
}

export interface TestToolbus extends ProcessControls {
  /** Of the first gateway, or of the health checks if there is none. */
  url: string;
  /** One for each gateway. */
  urls: string[];
  urlsOf(service: ServiceName): string[];
  /** The `host:port` of each gateway's gRPC API. */
  grpcAddresses: string[];
  env: Env;
  natsUrl: string;
  databaseUrl: string;
  nats: TestNats;
  readonly postgres: TestPostgres;
  operator: Client;
  /** A client with any key or none, on any gateway. */
  client(key?: string, replica?: number): Client;
  /** A new tenant, on the `master` plan unless told otherwise. */
  tenant(options?: { name?: string; plan?: string; limits?: TenantLimits }): Promise<TestTenant>;
  sql: TestDatabase['sql'];
  /** What the services have logged. Set TOOLBUS_TEST_LOGS=1 to watch it as it comes. */
  logs(): string;
  stop(): Promise<void>;
}

const KEPT_LOG_CHUNKS = 100_000;

/** Starts services with a database and a NATS server that nothing else uses. */
export async function startToolbus(options: ToolbusOptions = {}): Promise<TestToolbus> {
  const cleanUps: (() => Promise<void>)[] = [];
  const stop = async () => {
    while (cleanUps.length > 0) await cleanUps.pop()!();
  };
  try {
    return { stop, ...(await assemble(options, cleanUps)) };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(options: ToolbusOptions, cleanUps: (() => Promise<void>)[]) {
  const { services = existingServices(), replicas, natsNodes = 1 } = options;
  const postgres = options.ownPostgres ? await startPostgres() : undefined;
  if (postgres) cleanUps.push(postgres.stop);
  const database = await createDatabase(postgres);
  if (!postgres) cleanUps.push(database.drop);
  const nats = await startNats({ nodes: natsNodes });
  cleanUps.push(nats.stop);

  const publicPort = options.ownPublicUrl ? await freePort() : undefined;
  const env: Env = {
    NATS_URL: nats.url,
    DATABASE_URL: database.url,
    TOOLBUS_NATS_REPLICAS: String(natsNodes),
    TOOLBUS_ADMIN_KEY: `operator-${randomUUID()}`,
    TOOLBUS_SECRET_KEY: `secret-${randomUUID()}`,
    TOOLBUS_EGRESS_ALLOW: '127.0.0.0/8,::1',
    TOOLBUS_LEASE_MS: '3000',
    TOOLBUS_SWEEP_MS: '500',
    TOOLBUS_DRAIN_MS: '5000',
    // A test's burst must not be refused because the machine is busy.
    TOOLBUS_ACCEPT_CONCURRENCY: '5000',
    ...(publicPort && { TOOLBUS_PUBLIC_URL: `http://127.0.0.1:${publicPort}` }),
    ...options.env,
  };
  const log: string[] = [];
  const write = (text: string) => {
    if (process.env.TOOLBUS_TEST_LOGS) process.stderr.write(text);
    if (log.push(text) > 2 * KEPT_LOG_CHUNKS) log.splice(0, KEPT_LOG_CHUNKS);
  };
  const copiesOf = (name: ServiceName) => (typeof replicas === 'object' ? replicas[name] : replicas) ?? 1;
  const copies = services.flatMap((name) => Array<ServiceName>(copiesOf(name)).fill(name));
  const deploy = options.processes || replicas ? deployAsProcesses : deployInProcess;
  const { urlsOf, grpcAddresses, controls, stop } = await deploy(copies, env, write, {
    gatewayPort: publicPort,
    startPatienceMs: options.startPatienceMs,
  });
  cleanUps.push(stop);

  const urls = urlsOf(services.includes('gateway') ? 'gateway' : services[0]!);
  const client = (key?: string, replica = 0) => createClient(urls[replica]!, key);
  const operator = client(env.TOOLBUS_ADMIN_KEY);
  const tenant: TestToolbus['tenant'] = async (fields) => {
    const made = await operator.post('/v1/tenants', { name: 'Test tenant', plan: 'master', ...fields });
    return { ...client(made.api_key), id: made.id, apiKey: made.api_key, webhookSecret: made.webhook_secret };
  };
  return {
    ...controls,
    url: urls[0]!,
    urls,
    urlsOf,
    grpcAddresses,
    env,
    natsUrl: nats.url,
    databaseUrl: database.url,
    nats,
    postgres: postgres ?? SHARED_POSTGRES,
    operator,
    client,
    tenant,
    sql: database.sql,
    logs: () => log.join(''),
  };
}

function refuseControl(): never {
  throw new Error('Other tests share this PostgreSQL. Start Toolbus with `ownPostgres: true`.');
}

const SHARED_POSTGRES: TestPostgres = {
  get url() {
    return refuseControl();
  },
  pid: undefined,
  kill: refuseControl,
  start: refuseControl,
  restart: refuseControl,
  stop: refuseControl,
};
