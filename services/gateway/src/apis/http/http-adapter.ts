import { IncomingMessage, maxHeaderSize } from 'node:http';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '#contracts';
import { RequestBody } from '../../memory/memory-budgets';
import { refusalOfHttpError, refuseConnection, sendProblem } from './problem';

const REQUEST_TIMEOUT_MS = 120_000;

/** Java's client and `curl --http2` offer an upgrade to HTTP/2, which must not be taken for a WebSocket. */
class UpgradesOnlyToWebSocket extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

export function createHttpAdapter(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    http: { IncomingMessage: UpgradesOnlyToWebSocket },
    skipMiddie: true,
    bodyLimit: LIMITS.requestBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    return503OnClosing: false,
    exposeHeadRoutes: false,
    // An overlong name is then refused by its schema, which says what is allowed.
    routerOptions: { maxParamLength: maxHeaderSize },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) =>
      sendProblem(reply, refusalOfHttpError(error)),
    clientErrorHandler: refuseConnection,
  });
  // Each API reads the bytes in its own way, whatever type the client declared.
  adapter.getInstance().removeAllContentTypeParsers();
  adapter.useBodyParser('*', false, { bodyLimit: LIMITS.requestBytes }, (_request, bytes, done) =>
    done(null, new RequestBody(bytes)),
  );
  return adapter;
}
