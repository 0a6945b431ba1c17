import { setTimeout as sleep } from 'node:timers/promises';
import { type Config, type Environment, readConfig } from '#config';
import { isOutage } from '#contracts';
import { createLog, type Log, type LogDestination, Metrics } from '#telemetry';
import { drainInOrder } from './drain-order';
import { type HealthServer, startHealthServer } from './health-server';
import { type MetricsServer, startMetricsServer } from './metrics-server';
import { Service } from './service';
import type { ServiceDefinition } from './service-definition';
import { resultWithin } from './result-within';
import { tuneCollector } from './tune-collector';

const PROBE_TIMEOUT_MS = 2000;
const RESTART_MS = 500;
/** For aborted work to record how it ended. */
const ABORT_GRACE_MS = 2000;

export interface StartOptions {
  /** The default is standard output. */
  logDestination?: LogDestination;
}

export interface RunningServices {
  /** Of the gateway, or else of the health checks. */
  readonly port: number;
  readonly log: Log;
  /** Resolves if the services can never work again. Their owner should then stop them and exit. */
  readonly failed: Promise<Error>;
  /** Drains and closes. It may be called more than once. */
  stop(): Promise<void>;
}

/** Resolves once every service takes work. It waits for NATS and PostgreSQL for as long as it takes. */
export async function startServices(
  definitions: ServiceDefinition[],
  env: Environment,
  { logDestination }: StartOptions = {},
): Promise<RunningServices> {
  const config = readConfig(
    env,
    definitions.map(({ name }) => name),
  );
  if (config.tunesCollector) tuneCollector();
  const log = createLog(config.logLevel, logDestination);
  for (;;) {
    const group = new ServiceGroup(definitions, config, log);
    try {
      await group.start();
      return group;
    } catch (error) {
      await group.stop();
      // A server that has answered can go away again before a service has finished starting.
      if (!isOutage(error)) throw error;
      log.warn({ reason: error.message }, 'Starting again after an outage');
      await sleep(RESTART_MS);
    }
  }
}

class ServiceGroup implements RunningServices {
  port = 0;
  readonly failed: Promise<Error>;
  private readonly services: Service[];
  private readonly drainTimeout = new AbortController();
  private isTakingWork = false;
  private readonly metrics: Metrics;
  private metricsServer?: MetricsServer;
  private health?: HealthServer;
  private probe?: Promise<boolean>;
  private stopped?: Promise<void>;

  constructor(
    definitions: ServiceDefinition[],
    private readonly config: Config,
    readonly log: Log,
  ) {
    let report: (error: Error) => void;
    this.failed = new Promise((resolve) => (report = resolve));
    const fail = (error: Error): void => void (this.stopped ?? report(error));
    const metrics = (this.metrics = new Metrics(config, log));
    metrics.readAtScrape('readiness', async () => {
      const value = Number(await this.isReady());
      return definitions.map(({ name }) => ({
        gauge: 'toolbus_service_ready',
        labels: { service: name },
        value,
      }));
    });
    const shared = {
      config,
      log,
      metrics,
      stopping: this.drainTimeout.signal,
      isReady: () => this.isReady(),
      fail,
    };
    this.services = definitions.map((definition) => new Service(definition, shared));
  }

  async start(): Promise<void> {
    const gateway = this.services.find(({ definition }) => definition.http);
    const options = { isReady: () => this.isReady(), holdsGatewayPort: gateway !== undefined };
    this.health = await startHealthServer(this.config, options);
    this.metricsServer = await startMetricsServer(this.config, this.metrics);

    // One at a time, so that a failure leaves none half open.
    for (const service of this.services) await service.open();
    for (const service of this.services) if (service !== gateway) await service.listen();
    if (gateway) await this.health.close();
    this.port = (await gateway?.listen()) ?? this.health.port;

    for (const { lifecycle } of this.services) lifecycle.start();
    this.isTakingWork = true;
    const services = this.services.map(({ name }) => name);
    this.log.info(
      { services, host: this.config.host, port: this.port, metrics_port: this.metricsServer?.port },
      'Ready',
    );
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.drainAndClose());
  }

  private async isReady(): Promise<boolean> {
    if (!this.isTakingWork) return false;
    // Concurrent probes share one check, so that they cannot use up the database pool.
    this.probe ??= resultWithin(
      PROBE_TIMEOUT_MS,
      Promise.all(this.services.map((service) => service.canReachServers())),
    )
      .then((answers) => answers?.every(Boolean) ?? false)
      .finally(() => (this.probe = undefined));
    return (await this.probe) && this.isTakingWork;
  }

  private async drainAndClose(): Promise<void> {
    const { drainMs } = this.config;
    this.isTakingWork = false;
    this.log.info('Draining');
    const drained = drainInOrder(this.services, drainMs).then(() => true);
    const inTime = await resultWithin(drainMs, drained);
    this.drainTimeout.abort();
    if (!inTime) {
      this.log.warn({ drain_ms: drainMs }, 'Stopping work that did not end in time');
      await resultWithin(ABORT_GRACE_MS, drained);
    }
    // Ends the jobs of services that the time limit kept from draining.
    for (const { lifecycle } of this.services) void lifecycle.drain();
    await Promise.all(this.services.map((service) => service.close()));
    await this.health?.close();
    await this.metricsServer?.close();
    this.log.info('Stopped');
  }
}
