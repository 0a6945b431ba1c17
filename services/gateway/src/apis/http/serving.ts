import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Operation } from '#contracts';
import { stringifyJson } from '#json';
import type { Tracing } from '#telemetry';
import type { ApiRequest } from '../../requests/api-request';
import { bearerKeyOf, headerOf } from './read-request';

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

/** All of an API's request but its input. */
export function requestHeadOf(request: FastifyRequest, reply: FastifyReply): Omit<ApiRequest, 'readInput'> {
  const departure = new AbortController();
  if (request.raw.socket.destroyed) departure.abort();
  reply.raw.once('close', () => {
    if (!reply.raw.writableEnded) departure.abort();
  });
  return {
    key: bearerKeyOf(request),
    idempotencyKey: headerOf(request, 'idempotency-key'),
    signal: departure.signal,
  };
}

export function sendJson(reply: FastifyReply, body: unknown): void {
  reply.type('application/json').send(stringifyJson(body));
}
