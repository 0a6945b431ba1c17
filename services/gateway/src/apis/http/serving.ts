import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Operation } from '#contracts';
import { stringifyJson } from '#json';
import type { Tracing } from '#telemetry';
import type { ApiRequest } from '../../requests/api-request';
import { ACTOR_HEADER } from '../../requests/user-and-actor';
import { bearerKeyOf, headerOf, textHeaderOf } from './read-request';

export function routeOf({ method, path }: Operation): { method: Operation['method']; url: string } {
  return { method, url: path.replace(/\{(\w+)\}/g, ':$1') };
}

export function inServerSpan(
  tracing: Tracing,
  { id, method, path }: Pick<Operation, 'id' | 'method' | 'path'>,
  reply: FastifyReply,
  serve: () => Promise<void>,
): Promise<void> {
  const options = {
    kind: SpanKind.SERVER,
    parent: headerOf(reply.request, 'traceparent'),
    attributes: { 'http.request.method': method, 'http.route': path, 'toolbus.operation': id },
  };
  return tracing.inSpan(`${method} ${path}`, options, async (span) => {
    await serve();
    const status = reply.statusCode;
    span.setAttribute('http.response.status_code', status);
    if (status >= 500)
      span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', String(status));
  });
}

const holders = new WeakMap<FastifyRequest, string>();

/** Whose memory budget the reply counts against. It is known once the request is authenticated. */
export function holderOf(request: FastifyRequest): string | undefined {
  return holders.get(request);
}

/** The parts of a request that all HTTP APIs read alike. */
export function requestHeadOf(
  request: FastifyRequest,
  reply: FastifyReply,
): Omit<ApiRequest, 'body' | 'readInput'> {
  return {
    key: bearerKeyOf(request),
    idempotencyKey: headerOf(request, 'idempotency-key'),
    actor: textHeaderOf(request, ACTOR_HEADER),
    signal: disconnectionOf(reply),
    onAuthenticated: (holder) => holders.set(request, holder),
  };
}

/** Aborts when the client goes away before it has been answered. */
export function disconnectionOf(reply: FastifyReply): AbortSignal {
  const disconnection = new AbortController();
  if (reply.request.raw.socket.destroyed) disconnection.abort();
  reply.raw.once('close', () => {
    if (!reply.raw.writableEnded) disconnection.abort();
  });
  return disconnection.signal;
}

export function sendJson(reply: FastifyReply, body: unknown): void {
  reply.type('application/json').send(stringifyJson(body));
}
