import type { Config } from '#config';
import type { ServiceName } from '#contracts';
import type { Log, Reading, Tracing } from '#telemetry';
import { BodyStore } from './messages/body-store';
import { BrokerConnection } from './connection/broker-connection';
import type { TlsFiles } from './connection/server-options';
import { readStreamGauges } from './connection/stream-gauges';
import { Streams } from './connection/streams';
import { DeadLetters } from './dead-letters';
import { JetStreamTransport } from './receiving/jetstream-transport';
import { RequestRouter } from './replicas/request-router';
import { Broadcasts } from './sending/broadcasts';
import { Bus } from './sending/bus';
import { Hints } from './sending/hints';

interface BusOptions {
  natsUrl: string;
  service: ServiceName;
  log: Log;
  tracing: Tracing;
  config: Pick<Config, 'natsReplicas'> & TlsFiles;
}

export interface BusConnection {
  bus: Bus;
  deadLetters: DeadLetters;
  /** The application that listens on it needs `HandlerErrorFilter` as a global filter. */
  transport: JetStreamTransport;
  isReady(): boolean;
  readGauges: () => Promise<Reading[]>;
  /** Settles when the connection has closed permanently, with the reason unless `close` ended it. */
  closed: Promise<Error | void>;
  close(): Promise<void>;
}

/** Waits until NATS answers and the streams exist. Only refused credentials make it fail. */
export async function connectBus({
  natsUrl,
  service,
  log,
  tracing,
  config,
}: BusOptions): Promise<BusConnection> {
  const connection = await BrokerConnection.open(natsUrl, config, `toolbus-${service}`, log);
  const streams = await Streams.create(connection, config.natsReplicas, log);
  const bodies = new BodyStore(connection, streams, log);
  const broadcasts = new Broadcasts(connection, bodies, log);
  const hints = new Hints(connection, broadcasts);
  const deadLetters = new DeadLetters(streams, bodies);
  return {
    bus: new Bus(connection, new RequestRouter(connection), streams, bodies, broadcasts, hints),
    deadLetters,
    transport: new JetStreamTransport({ service, connection, streams, bodies, deadLetters, log, tracing }),
    isReady: () => connection.isConnected && streams.exist,
    readGauges: () => readStreamGauges(streams),
    closed: connection.nats.closed(),
    close: async () => {
      hints.flush();
      await broadcasts.flush();
      await connection.close();
    },
  };
}
