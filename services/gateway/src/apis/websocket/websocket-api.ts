import websocket from '@fastify/websocket';
import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LIMITS, ToolbusError } from '#contracts';
import { Lifecycle } from '#runtime';
import { Log, Tracing } from '#telemetry';
import { MemoryBudgets } from '../../memory/memory-budgets';
import { RequestPipeline } from '../../requests/request-pipeline';
import { ACTOR_HEADER } from '../../requests/user-and-actor';
import type { Api } from '../api';
import { sendProblem } from '../http/problem';
import { bearerKeyOf, headerOf, textHeaderOf } from '../http/read-request';
import { EventSocket } from './event-socket';
import {
  CHANGES_SOCKET_PATH,
  changesRoute,
  conversationRoute,
  keyAmong,
  SOCKET_PATH,
  type SocketRoute,
  SUBPROTOCOL,
} from './socket-protocol';

interface ById {
  Params: { id: string };
}

@Injectable()
export class WebSocketApi implements Api {
  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly pipeline: RequestPipeline,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly tracing: Tracing,
  ) {}

  addRoutes(server: FastifyInstance): void {
    server.register(websocket, {
      options: {
        maxPayload: LIMITS.requestBytes,
        handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
      },
      // Each socket closes itself on drain, with a code that tells its client to come back.
      preClose: (done) => done(),
      // The library has already begun to close the socket, with the code that says why.
      errorHandler: (error) => this.log.debug({ err: error }, 'A WebSocket failed'),
    });
    server.after(() => {
      this.addRoute(server, SOCKET_PATH, ({ params, query }) => conversationRoute(params.id, query));
      this.addRoute(server, CHANGES_SOCKET_PATH, ({ query }) => changesRoute(query));
    });
  }

  private addRoute(
    server: FastifyInstance,
    path: string,
    routeOf: (request: FastifyRequest<ById>) => SocketRoute,
  ): void {
    server.route<ById>({
      method: 'GET',
      url: path.replace('{id}', ':id'),
      handler: (_request, reply) =>
        sendProblem(reply, new ToolbusError('invalid_request', 'Open this route as a WebSocket.')),
      wsHandler: (socket, request) => {
        const key = bearerKeyOf(request) ?? keyAmong(headerOf(request, 'sec-websocket-protocol'));
        const actor = textHeaderOf(request, ACTOR_HEADER);
        const opening = { key, actor, route: routeOf(request) };
        const connection = new EventSocket(
          socket,
          opening,
          this.pipeline,
          this.budgets,
          this.tracing,
          this.log,
        );
        this.lifecycle.track(connection.serve(request.raw.socket));
      },
    });
  }
}
