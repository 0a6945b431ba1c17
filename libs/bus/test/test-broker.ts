import 'reflect-metadata';
import { once } from 'node:events';
import { type AddressInfo, connect as connectSocket, createServer, type Socket } from 'node:net';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { EventPattern, MessagePattern } from '@nestjs/microservices';
import { Type } from '@sinclair/typebox';
import { connect } from 'nats';
import { type BusConnection, connectBus, HandlerErrorFilter } from '#bus';
import {
  AnyJson,
  defineBroadcast,
  defineEvent,
  defineRequest,
  messagesOwnedBy,
  type PayloadOf,
  type ServiceName,
} from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { startNats, type TestNats, until } from '#testing';
import { EVENT_STREAM } from '../src/connection/streams';

const OWNER = 'billing';
const Numbered = Type.Object({
  n: Type.Integer(),
  value: Type.Optional(AnyJson),
  tenant_id: Type.Optional(Type.String()),
});
export const TestEvent = defineEvent(OWNER, 'test.event', Numbered);
export const TestRequest = defineRequest(OWNER, 'test.request', Numbered, Type.Any());
export const BatchedRequest = defineRequest(OWNER, 'test.batched', Numbered, Type.Any(), { batched: true });
export const TestBroadcast = defineBroadcast('test.broadcast', Numbered);

/** Larger than the broker's limit on a message. */
export const LARGE = 'é'.repeat(650_000);

interface Handlers {
  onEvent?(payload: PayloadOf<typeof TestEvent>): unknown;
  onRequest?(payload: PayloadOf<typeof TestRequest>): unknown;
  /** A subject to leave without a handler. */
  without?: string;
  /** Makes it a replica of this service, with `onAny` as the handler of all its messages. */
  service?: ServiceName;
  onAny?(payload: unknown): unknown;
}

/** A broker, and the connections and replicas of one test. */
export class TestBroker {
  logs = '';
  private readonly closers: (() => unknown)[] = [];

  constructor(
    readonly nats: TestNats,
    private readonly natsReplicas: number,
  ) {}

  async connect(natsUrl = this.nats.url, service: ServiceName = OWNER): Promise<BusConnection> {
    const log = createLog('info', { write: (line) => (this.logs += line) });
    const config = { natsReplicas: this.natsReplicas };
    const connection = await connectBus({ natsUrl, service, log, tracing: new Tracing(), config });
    this.closers.push(() => connection.close());
    return connection;
  }

  /** A Nest application on a connection of its own. */
  async replica(handlers: Handlers, natsUrl?: string): Promise<BusConnection> {
    const connection = await this.connect(natsUrl, handlers.service);
    const options = { strategy: connection.transport, logger: false as const, abortOnError: false };
    const app = await NestFactory.createMicroservice(moduleOf(handlers), options);
    this.closers.push(() => app.close());
    await app.useGlobalFilters(new HandlerErrorFilter()).listen();
    return connection;
  }

  async proxy() {
    const proxy = await startProxy(this.nats.url);
    this.closers.push(proxy.cut);
    return proxy;
  }

  /** A plain client, to look at the broker or to send what the bus would not. */
  async client() {
    const client = await connect(this.nats.connectionOptions);
    this.closers.push(() => client.close());
    return client;
  }

  async nodeNamed(name: string) {
    for (const [index, node] of this.nats.nodes.entries()) {
      const { servers, ...credentials } = this.nats.connectionOptions;
      const client = await connect({ ...credentials, servers: servers[index] });
      const found = client.info.server_name;
      await client.close();
      if (found === name) return node;
    }
    throw new Error(`No node is named ${name}.`);
  }

  async untilStreamIsEmpty(stream = EVENT_STREAM): Promise<void> {
    const { streams } = await (await this.client()).jetstreamManager();
    const isEmpty = async () => (await streams.info(stream)).state.messages === 0;
    await until(`${stream} to be empty`, isEmpty);
  }

  async close(): Promise<void> {
    for (const close of this.closers.reverse()) await close();
    await this.nats.stop();
  }
}

/** Most of these tests wait on the broker's timers, so each has its own broker and they run side by side. */
export function testWithBroker(name: string, test: (broker: TestBroker) => Promise<void>, nodes = 1): void {
  it.concurrent(name, async () => {
    const broker = new TestBroker(await startNats({ nodes }), nodes);
    await test(broker).finally(() => broker.close());
  });
}

function moduleOf({ onEvent, onRequest, without, service = OWNER, onAny }: Handlers) {
  @Controller()
  class TestController {}
  const given = {
    [TestEvent.subject]: onEvent,
    [TestRequest.subject]: onRequest,
    [BatchedRequest.subject]: onRequest,
  };
  for (const { kind, subject } of messagesOwnedBy(service)) {
    if (subject === without) continue;
    const method = { value: async (payload: never) => (given[subject] ?? onAny)?.(payload) };
    (kind === 'event' ? EventPattern : MessagePattern)(subject)(TestController.prototype, subject, method);
    Object.defineProperty(TestController.prototype, subject, method);
  }
  @Module({ controllers: [TestController] })
  class TestModule {}
  return TestModule;
}

/** A TCP proxy to the broker. Whoever connects through it can be made to look frozen or dead. */
async function startProxy(natsUrl: string) {
  const url = new URL(natsUrl);
  const broker = { host: url.hostname, port: Number(url.port) };
  const sockets: Socket[] = [];
  let frozen = false;
  const server = createServer((near) => {
    const far = connectSocket(broker);
    sockets.push(near, far);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('error', () => undefined).on('data', (data) => frozen || to.write(data));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String((server.address() as AddressInfo).port);
  return {
    url: url.href,
    /** Nothing passes any more, but the broker's side stays open. */
    freeze: () => void (frozen = true),
    cut() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
