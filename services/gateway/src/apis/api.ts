import type { Provider } from '@nestjs/common';
import type { FastifyInstance } from 'fastify';

/** One way for clients to reach Toolbus. It translates between its protocol and the `RequestPipeline`. */
export interface Api {
  /** It must not await a plugin, or Fastify would fix the routes before Nest has set its error handler. */
  addRoutes?(server: FastifyInstance): void;
  /** For an API that has a server or a connection of its own. */
  listen?(): Promise<void>;
}

export interface ApiClass {
  new (...dependencies: never[]): Api;
  /** Further classes that Nest must be able to inject into it. */
  providers?: Provider[];
}
