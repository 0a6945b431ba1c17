import type { INestApplication, Type } from '@nestjs/common';
import type { AbstractHttpAdapter } from '@nestjs/core';
import type { ServiceName } from '#contracts';
import type { DatabaseOptions } from '#database';

/** What a service's index exports. The runtime supplies its connections, health checks and shutdown. */
export interface ServiceDefinition {
  name: ServiceName;
  module: Type;
  database?: Pick<DatabaseOptions, 'migrations' | 'entities'>;
  /** For the gateway, which takes no messages and answers /healthz and /readyz itself. */
  http?: HttpDefinition;
}

export interface HttpDefinition {
  adapter(): AbstractHttpAdapter;
  configure?(app: INestApplication): Promise<void>;
  /** Starts the APIs that do not use the HTTP server, such as gRPC and NATS. */
  listen?(app: INestApplication): Promise<void>;
}
