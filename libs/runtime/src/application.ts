import type { Server } from 'node:http';
import { type DynamicModule, type LoggerService, Module, type Provider } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { HandlerErrorFilter, type JetStreamTransport } from '#bus';
import type { Config } from '#config';
import type { Log } from '#telemetry';
import { listenOn } from './listen';
import type { HttpDefinition, ServiceDefinition } from './service-definition';

/** A busy Node takes one new connection in each round of its event loop. Past its default of 511, a burst is reset. */
const CONNECTION_BACKLOG = 65_535;

const IDLE_CHECK_MS = 50;

/** A service's Nest application, whether it takes HTTP requests or messages. */
export interface Application {
  /** Gives the HTTP port, if it has one. */
  listen(): Promise<number | undefined>;
  /** Stops taking work, and waits for what it has taken. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

interface Dependencies {
  providers: Provider[];
  transport: JetStreamTransport;
  config: Config;
  log: Log;
}

@Module({})
class RuntimeModule {}

export function createApplication(
  definition: ServiceDefinition,
  dependencies: Dependencies,
): Promise<Application> {
  const { providers } = dependencies;
  const root = {
    module: RuntimeModule,
    global: true,
    imports: [definition.module],
    providers,
    exports: providers,
  };
  return definition.http
    ? httpApplication(root, definition.http, dependencies)
    : busApplication(root, dependencies);
}

async function busApplication(root: DynamicModule, { transport, log }: Dependencies): Promise<Application> {
  const app = await NestFactory.createMicroservice(root, { strategy: transport, ...nestOptions(log) });
  app.useGlobalFilters(new HandlerErrorFilter());
  return {
    listen: () => app.listen().then(() => undefined),
    drain: () => transport.drain(),
    close: () => app.close(),
  };
}

async function httpApplication(
  root: DynamicModule,
  http: HttpDefinition,
  { config, log }: Dependencies,
): Promise<Application> {
  const adapter = http.adapter();
  // The gateway reads bodies itself, to keep users' JSON exact.
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, {
    bodyParser: false,
    ...nestOptions(log),
  });
  await http.configure?.(app);
  await app.init();
  const server = app.getHttpServer() as Server;
  return {
    listen: async () => {
      const port = await listenOn(config, server, () =>
        app.listen({ port: config.port, host: config.host, backlog: CONNECTION_BACKLOG }),
      );
      await http.listen?.(app);
      return port;
    },
    drain: async () => {
      // Node closes only the connections that are idle at first, and would wait out the others' keep-alive.
      const idleCheck = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_MS).unref();
      await Promise.resolve(adapter.close()).finally(() => clearInterval(idleCheck));
    },
    close: () => {
      server.closeAllConnections();
      return app.close();
    },
  };
}

function nestOptions(log: Log): { abortOnError: false; logger: LoggerService } {
  const at =
    (level: 'debug' | 'warn' | 'error') =>
    (message: unknown): void =>
      message instanceof Error ? log[level]({ err: message }) : log[level](String(message));
  return { abortOnError: false, logger: { log: at('debug'), warn: at('warn'), error: at('error') } };
}
