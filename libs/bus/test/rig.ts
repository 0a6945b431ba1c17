import 'reflect-metadata';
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
} from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { startNats, type TestNats, until } from '#testing';
import { EVENT_STREAM } from '../src/connection/layout';
import { startCable } from './cable';

const OWNER = 'billing';
const Numbered = Type.Object({ n: Type.Integer(), value: Type.Optional(AnyJson) });
export const Note = defineEvent(OWNER, 'test.note', Numbered);
export const Question = defineRequest(OWNER, 'test.question', Numbered, Type.Any());
export const PooledQuestion = defineRequest(OWNER, 'test.pooled', Numbered, Type.Any(), { batched: true });
export const News = defineBroadcast('test.news', Numbered);

/** Larger than the broker's limit on a message. */
export const LARGE = 'é'.repeat(650_000);

interface Handlers {
  note?(payload: PayloadOf<typeof Note>): unknown;
  question?(payload: PayloadOf<typeof Question>): unknown;
  /** A subject to leave without a handler. */
  without?: string;
}

/** A broker, and the connections and replicas of one test. */
export class Rig {
  logs = '';
  private readonly closers: (() => unknown)[] = [];

  constructor(
    readonly nats: TestNats,
    private readonly natsReplicas: number,
  ) {}

  async connect(natsUrl = this.nats.url): Promise<BusConnection> {
    const log = createLog('info', { write: (line) => (this.logs += line) });
    const config = { natsReplicas: this.natsReplicas };
    const connection = await connectBus({ natsUrl, service: OWNER, log, tracing: new Tracing(), config });
    this.closers.push(() => connection.close());
    return connection;
  }

  /** A Nest application on a connection of its own. */
  async replica(handlers: Handlers, natsUrl?: string): Promise<BusConnection> {
    const connection = await this.connect(natsUrl);
    const options = { strategy: connection.transport, logger: false as const, abortOnError: false };
    const app = await NestFactory.createMicroservice(moduleOf(handlers), options);
    this.closers.push(() => app.close());
    await app.useGlobalFilters(new HandlerErrorFilter()).listen();
    return connection;
  }

  async cable() {
    const cable = await startCable(this.nats.url);
    this.closers.push(cable.cut);
    return cable;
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
export function onBroker(name: string, test: (rig: Rig) => Promise<void>, nodes = 1): void {
  it.concurrent(name, async () => {
    const rig = new Rig(await startNats({ nodes }), nodes);
    await test(rig).finally(() => rig.close());
  });
}

function moduleOf({ note, question, without }: Handlers) {
  @Controller()
  class TestController {}
  const given = { [Note.subject]: note, [Question.subject]: question, [PooledQuestion.subject]: question };
  for (const { kind, subject } of messagesOwnedBy(OWNER)) {
    if (subject === without) continue;
    const method = { value: async (payload: never) => given[subject]?.(payload) };
    (kind === 'event' ? EventPattern : MessagePattern)(subject)(TestController.prototype, subject, method);
    Object.defineProperty(TestController.prototype, subject, method);
  }
  @Module({ controllers: [TestController] })
  class TestModule {}
  return TestModule;
}
