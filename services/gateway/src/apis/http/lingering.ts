import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import type { Lifecycle } from '#runtime';

const LINGER_MS = 60_000;

/**
 * Closing a connection on which the client is still sending resets it, and many clients then lose the reply. So an
 * early reply is sent whole at once, but is ended only when the rest of the request has been read and discarded.
 */
export function lingerOnUnreadBodies(server: FastifyInstance, lifecycle: Lifecycle): void {
  const lingering = new Set<ServerResponse>();
  lifecycle.onDrain(() => lingering.forEach((response) => response.destroy()));

  server.addHook('onSend', ({ raw: request }, reply, payload, done) => {
    if (typeof payload !== 'string' || !isArriving(request) || lifecycle.draining) return done(null, payload);
    const response = reply.removeHeader('connection').hijack().raw;
    const headers = { ...reply.getHeaders(), 'content-length': Buffer.byteLength(payload) };
    response.writeHead(reply.statusCode, headers as OutgoingHttpHeaders).write(payload);
    lingering.add(response);
    const timer = setTimeout(() => response.destroy(), LINGER_MS).unref();
    finished(request.resume(), () => {
      clearTimeout(timer);
      lingering.delete(response);
      response.end();
    });
  });
}

function isArriving({ complete, headers }: IncomingMessage): boolean {
  return !complete && (headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0);
}
