import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Msg } from 'nats';
import { BrokerConnection } from '#bus';
import { Config } from '#config';
import { API_PREFIX, OPERATIONS, STREAM_PREFIX, ToolbusError } from '#contracts';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { OVERLOADED } from '../../memory/budget';
import { ANONYMOUS, MemoryBudgets, SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import type { Api } from '../api';
import { bearerKeyIn } from '../http/read-request';
import { ProcedureCalls } from '../rpc/procedure-calls';
import { Inbox, NatsCall } from './nats-call';
import { isInbox, natsProceduresOf, subjectOf } from './nats-protocol';

const QUEUE = 'toolbus-gateway';

/** One subject for each procedure. It has its own connection, so that clients cannot slow down the internal bus. */
@Injectable()
export class NatsApi implements Api, OnModuleDestroy {
  static readonly providers = [ProcedureCalls];
  private readonly procedures = new Map(natsProceduresOf(OPERATIONS).map((one) => [subjectOf(one), one]));
  private connection?: BrokerConnection;

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly calls: ProcedureCalls,
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  async listen(): Promise<void> {
    const { config, log } = this;
    const connection = (this.connection = await BrokerConnection.open(
      config.natsUrl,
      config,
      'toolbus-gateway-api',
      log,
    ));
    const subscriptions = [API_PREFIX, STREAM_PREFIX].map((prefix) =>
      connection.subscribe(`${prefix}.>`, (message) => this.take(message, connection), QUEUE),
    );
    this.lifecycle.onDrain(() => connection.drain(subscriptions));
    await connection.flush();
  }

  async onModuleDestroy(): Promise<void> {
    await this.connection?.close();
  }

  private take(message: Msg, connection: BrokerConnection): void {
    const { subject, reply } = message;
    if (!isInbox(reply))
      return this.log.debug({ subject }, 'Dropped a request that has no inbox to reply to');
    const procedure = this.procedures.get(subject);
    const call = new NatsCall(message, new Inbox(connection, reply), procedure?.operation.maxBodyBytes);
    if (!procedure) return call.refuse(this.unknownSubject(subject));
    // The broker has pushed the whole message already, so it cannot wait for the key to be checked.
    if (call.body.size > SMALL_MESSAGE_BYTES) {
      const key = bearerKeyIn(call.header('authorization')) ?? ANONYMOUS;
      call.body.reservation = this.budgets.received.tryReserve(`key ${key}`, call.body.size);
      if (!call.body.reservation) return call.refuse(OVERLOADED);
    }
    this.calls.serve(procedure, call);
  }

  private unknownSubject(subject: string): ToolbusError {
    const resource = subject.split('.')[3];
    const near = [...this.procedures.keys()].filter((known) => known.split('.')[3] === resource);
    const advice = near.length > 0 ? `Use one of ${near.join(', ')}.` : 'The AsyncAPI document lists them.';
    return new ToolbusError('not_found', `There is no subject ${subject}. ${advice}`);
  }
}
