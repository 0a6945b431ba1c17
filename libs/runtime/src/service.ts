import type { Provider } from '@nestjs/common';
import type { NatsConnection } from 'nats';
import { Bus, type BusConnection, connectBus, DeadLetters } from '#bus';
import { Config } from '#config';
import type { ServiceName } from '#contracts';
import { Database, openDatabase } from '#database';
import { Egress } from '#egress';
import { Log, Metrics, startTracing, Tracing } from '#telemetry';
import { type Application, createApplication } from './application';
import { Lifecycle } from './lifecycle';
import type { ServiceDefinition } from './service-definition';
import { resultWithin } from './result-within';

const CLOSE_STEP_MS = 3000;

/** What the services of one process have in common. */
export interface ProcessContext {
  config: Config;
  log: Log;
  metrics: Metrics;
  stopping: AbortSignal;
  isReady(): Promise<boolean>;
  fail(error: Error): void;
}

/** One service with connections of its own. */
export class Service {
  readonly name: ServiceName;
  readonly lifecycle: Lifecycle;
  private readonly log: Log;
  private readonly opened: { close(): Promise<void> }[] = [];
  private connection?: BusConnection;
  private database?: Database;
  private application?: Application;

  constructor(
    readonly definition: ServiceDefinition,
    private readonly shared: ProcessContext,
  ) {
    this.name = definition.name;
    this.log = shared.log.child({ service: this.name });
    this.lifecycle = new Lifecycle(this.log, shared.stopping, shared.isReady);
  }

  /** Waits for PostgreSQL and NATS, and builds the application. */
  async open(): Promise<void> {
    const { name: service, log, definition } = this;
    const { config, metrics } = this.shared;
    const tracing = this.closeLater(startTracing(service, config, log));
    const providers: Provider[] = [];
    if (definition.database) {
      const pool = { url: config.databaseUrl, schema: service, poolSize: config.databasePool };
      this.database = this.closeLater(await openDatabase({ ...pool, ...definition.database, log }));
      providers.push({ provide: Database, useValue: this.database });
    }

    this.connection = this.closeLater(
      await connectBus({ natsUrl: config.natsUrl, service, log, tracing, config }),
    );
    const { bus, deadLetters, transport, closed } = this.connection;
    metrics.readAtScrape('bus', this.connection.readGauges);
    void closed.then((cause) =>
      this.shared.fail(new Error('The connection to NATS has ended for good.', { cause })),
    );

    providers.push(
      { provide: Config, useValue: config },
      { provide: Log, useValue: log },
      { provide: Metrics, useValue: metrics },
      { provide: Tracing, useValue: tracing },
      { provide: Bus, useValue: bus },
      { provide: DeadLetters, useValue: deadLetters },
      { provide: Egress, useValue: this.closeLater(new Egress({ allow: config.egressAllow })) },
      { provide: Lifecycle, useValue: this.lifecycle },
    );
    this.application = this.closeLater(
      await createApplication(definition, { providers, transport, config, log }),
    );
  }

  async listen(): Promise<number | undefined> {
    return this.application?.listen();
  }

  /** Makes a round trip to each server, because a frozen one leaves its connections open. */
  async canReachServers(): Promise<boolean> {
    if (!this.connection?.isReady()) return false;
    const nats = this.connection.transport.unwrap<NatsConnection>();
    const trips = await Promise.allSettled([nats.flush(), this.database?.query('SELECT 1')]);
    return trips.every((trip) => trip.status === 'fulfilled');
  }

  async drain(): Promise<void> {
    const drained = this.lifecycle.drain();
    if (this.application) this.lifecycle.track(this.application.drain());
    await drained;
    await this.lifecycle.drain();
  }

  /** Closes in the reverse order of opening. A step that fails or hangs does not hold up the rest. */
  async close(): Promise<void> {
    for (const resource of this.opened.splice(0).reverse()) {
      await resultWithin(CLOSE_STEP_MS, resource.close()).catch((error: unknown) =>
        this.log.warn({ err: error }, 'Could not close cleanly'),
      );
    }
  }

  private closeLater<Resource extends { close(): Promise<void> }>(resource: Resource): Resource {
    this.opened.push(resource);
    return resource;
  }
}
