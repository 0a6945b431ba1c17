import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Controller, Get, Module } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Bus } from '#bus';
import { messagesOwnedBy, RecordUsage, ToolbusError } from '#contracts';
import { Database } from '#database';
import { Tracing } from '#telemetry';
import {
  createDatabase,
  fakeCollector,
  fakeEndpoint,
  freePort,
  gate,
  startNats,
  startPostgres,
  until,
} from '#testing';
import { BrokerConnection } from '../../bus/src/connection/broker-connection';
import { Lifecycle, type RunningServices, type ServiceDefinition, startServices } from '.';

/** What the two small services below do and have, for a test to set and see. */
let scene: { handle(): Promise<unknown>; gateway?: Lifecycle; billing?: Lifecycle };

@Controller()
class ApiController {
  constructor(
    private readonly bus: Bus,
    private readonly tracing: Tracing,
    lifecycle: Lifecycle,
  ) {
    scene.gateway = lifecycle;
  }

  @Get('work')
  async work() {
    const ask = () => this.bus.request(RecordUsage, { entries: [] });
    // The second request is made after a drain has begun, if the first was held until then.
    return this.tracing
      .inSpan('work', {}, () => ask().then(ask))
      .then(
        () => 'done',
        (error) => error.code,
      );
  }
}

@Controller()
class Books {
  constructor(
    private readonly database: Database,
    lifecycle: Lifecycle,
  ) {
    scene.billing = lifecycle;
  }

  @MessagePattern(messagesOwnedBy('billing').map(({ subject }) => subject))
  async handle() {
    await scene.handle();
    await this.database.query('SELECT 1');
  }
}

@Module({ controllers: [ApiController] })
class GatewayModule {}
@Module({ controllers: [Books] })
class BillingModule {}

const gateway: ServiceDefinition = {
  name: 'gateway',
  module: GatewayModule,
  http: { adapter: () => new FastifyAdapter() },
};
const billing: ServiceDefinition = { name: 'billing', module: BillingModule, database: { migrations: [] } };

let nats;
let database;
let logged: string;
const cleanUps: (() => unknown)[] = [];

async function start(definitions: ServiceDefinition[], env = {}): Promise<RunningServices> {
  const servers = { NATS_URL: nats.url, DATABASE_URL: database.url };
  const running = await startServices(
    definitions,
    { ...servers, TOOLBUS_PORT: '0', TOOLBUS_ADMIN_KEY: randomUUID(), ...env },
    { logDestination: { write: (line) => (logged += line) } },
  );
  cleanUps.push(() => running.stop());
  return running;
}

const get = (port: number, path: string) => fetch(`http://127.0.0.1:${port}${path}`);
const statusOf = (port: number, path: string) =>
  get(port, path).then(
    ({ status }) => status,
    () => 'refused',
  );
const untilStatus = (port: number, path: string, status: number) =>
  until(`${path} to answer ${status}`, async () => (await statusOf(port, path)) === status);
const untilDisconnected = () =>
  until('every connection to close', async () => {
    const sql =
      "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name ^@ 'toolbus'";
    return (await database.sql(sql)).length === 0;
  });

beforeAll(async () => void ([nats, database] = await Promise.all([startNats(), createDatabase()])));
afterAll(() => Promise.all([nats.stop(), database.drop()]));
beforeEach(() => {
  logged = '';
  scene = { handle: async () => undefined };
});
afterEach(async () => {
  while (cleanUps.length > 0) await cleanUps.pop()!();
});

test("a handler's refusal reaches the caller, and the spans of both services are sent on stopping", async () => {
  const collector = await fakeCollector();
  cleanUps.push(collector.stop);
  scene.handle = () => Promise.reject(new ToolbusError('conflict', 'No.'));
  const running = await start([gateway, billing], { ...collector.env, OTEL_BSP_SCHEDULE_DELAY: '600000' });
  expect(await (await get(running.port, '/work')).text()).toBe('conflict');
  await running.stop();
  const services = collector.trace(collector.spans[0].traceId).map(({ service }) => service);
  expect(services.sort()).toEqual(['toolbus-billing', 'toolbus-gateway']);
});

test('stopping refuses new requests, lets open ones finish through other services, then closes', async () => {
  const held = gate();
  scene.handle = held.wait;
  const running = await start([billing, gateway], { TOOLBUS_DRAIN_MS: '600000' });
  expect(await scene.gateway!.isReady()).toBe(true);
  const reply = get(running.port, '/work');
  await held.reached;

  const stopped = running.stop();
  expect(await scene.gateway!.isReady()).toBe(false);
  await until('the gateway to refuse', async () => (await statusOf(running.port, '/other')) !== 404);
  expect([scene.gateway!.draining, scene.billing!.draining]).toEqual([true, false]);
  held.open();
  expect(await (await reply).text()).toBe('done');
  await stopped;
  await untilDisconnected();
  expect(logged).not.toMatch(/"level":"(warn|error)"/);
});

test('work that outlasts the drain time is aborted, gets a grace period, and cannot prevent the stop', async () => {
  const running = await start([billing], { TOOLBUS_DRAIN_MS: '100' });
  const aborted = once(scene.billing!.stopping, 'abort');
  const lastWords = jest.fn();
  scene.billing!.track(aborted.then(() => statusOf(running.port, '/readyz')).then(lastWords));
  scene.billing!.track(gate().wait());
  await running.stop();
  expect(lastWords).toHaveBeenCalledWith(503);
  expect(await statusOf(running.port, '/healthz')).toBe('refused');
  await untilDisconnected();
});

test('a process that starts before NATS is alive but not ready, and then serves', async () => {
  const port = await freePort();
  await nats.kill();
  const starting = start([gateway, billing], { TOOLBUS_PORT: String(port) });
  await untilStatus(port, '/healthz', 200);
  expect(await statusOf(port, '/readyz')).toBe(503);
  expect(await (await get(port, '/work')).json()).toMatchObject({ status: 503, code: 'unavailable' });
  await nats.start();
  await starting;
  expect(await (await get(port, '/work')).text()).toBe('done');
});

test("readiness follows NATS and PostgreSQL, and the gateway's covers the whole process", async () => {
  const postgres = await startPostgres({ durable: false });
  cleanUps.push(postgres.stop);
  await start([gateway, billing], { DATABASE_URL: postgres.url });
  const { port } = await start([billing], { DATABASE_URL: postgres.url });
  expect(await statusOf(port, '/v1/tools')).toBe(404);

  for (const [fail, recover] of [
    [nats.freeze, nats.resume],
    [nats.kill, nats.start],
    [postgres.kill, postgres.start],
  ]) {
    await untilStatus(port, '/readyz', 200);
    await fail();
    await untilStatus(port, '/readyz', 503);
    await until('the gateway to be unready', async () => !(await scene.gateway!.isReady()));
    expect(await statusOf(port, '/healthz')).toBe(200);
    await recover();
  }
  await untilStatus(port, '/readyz', 200);
  await until('the gateway to be ready', () => scene.gateway!.isReady());
});

test('a connection to NATS that closes permanently is reported, so that the process can exit', async () => {
  const opening = jest.spyOn(BrokerConnection, 'open');
  const running = await start([gateway]);
  const connection = await opening.mock.results[0].value;
  opening.mockRestore();
  await connection.nats.close();
  expect((await running.failed).message).toBe('The connection to NATS has ended for good.');
  expect(await scene.gateway!.isReady()).toBe(false);
});

test('a port in use is named', async () => {
  const other = await fakeEndpoint();
  cleanUps.push(other.stop);
  const { port } = new URL(other.url);
  await expect(start([billing], { TOOLBUS_PORT: port })).rejects.toThrow(
    `TOOLBUS_PORT must be a free port, and ${port}`,
  );
});

test('a service that cannot start leaves nothing open', async () => {
  const port = await freePort();
  const incomplete = { name: 'registry' as const, module: BillingModule, database: { migrations: [] } };
  const env = { TOOLBUS_PORT: String(port), TOOLBUS_SECRET_KEY: randomUUID() };
  await expect(start([billing, incomplete], env)).rejects.toThrow('The registry service cannot start');
  expect(await statusOf(port, '/healthz')).toBe('refused');
  await untilDisconnected();
});

test('an outage in the middle of starting is waited out', async () => {
  const onModuleInit = jest
    .fn()
    .mockRejectedValueOnce(new ToolbusError('unavailable', 'The database is away.'));
  @Module({ controllers: [Books], providers: [{ provide: 'check', useValue: { onModuleInit } }] })
  class CheckingModule {}

  const { port } = await start([{ ...billing, module: CheckingModule }]);
  await untilStatus(port, '/readyz', 200);
  expect(onModuleInit).toHaveBeenCalledTimes(2);
});
