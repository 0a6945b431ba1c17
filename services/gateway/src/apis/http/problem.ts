import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { Choice, ERROR_STATUS, invalidField, LIMITS, MediaType, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import { Log } from '#telemetry';
import { publicErrorOf } from '../../requests/api-request';
import { bodyLimitOf } from './read-request';
import { carriesUpload } from './uploads';

export const PROBLEM_TYPE = 'application/problem+json';

export const Problem = Type.Object(
  {
    type: Type.Literal('about:blank'),
    title: Type.String(),
    status: Type.Integer(),
    code: Choice(Object.keys(ERROR_STATUS)),
    detail: Type.String({ description: 'What to change' }),
    errors: Type.Optional(
      Type.Array(
        Type.Object({ field: Type.String(), message: Type.String(), call_id: Type.Optional(Type.String()) }),
      ),
    ),
    retry_after_ms: Type.Optional(Type.Number()),
  },
  { title: 'Problem', description: 'An RFC 9457 problem document' },
);
export type Problem = Static<typeof Problem>;

export function problemOf({ code, message, extras }: ToolbusError): Problem {
  const status = ERROR_STATUS[code];
  return {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? code,
    status,
    code,
    detail: message,
    ...extras,
  };
}

/** The status and headers of a refusal, whatever shape its body takes. */
export function refusing(reply: FastifyReply, refusal: ToolbusError): FastifyReply {
  if (refusal.code === 'unauthenticated') reply.header('www-authenticate', 'Bearer');
  if (refusal.code === 'rate_limited' || refusal.code === 'unavailable') {
    reply.header('retry-after', Math.max(1, Math.ceil((refusal.extras.retry_after_ms ?? 0) / 1000)));
  }
  return reply.code(ERROR_STATUS[refusal.code]);
}

export function sendProblem(reply: FastifyReply, refusal: ToolbusError): void {
  refusing(reply, refusal)
    .type(PROBLEM_TYPE)
    .send(stringifyJson(problemOf(refusal)));
}

export function bodyTooLarge(maxBytes: number = LIMITS.requestBytes): ToolbusError {
  const advice = 'Upload a large file with POST /v1/files, and send its id as file_id.';
  return new ToolbusError('too_large', `The body must be at most ${maxBytes} bytes. ${advice}`);
}

/** For a request that the HTTP layer refused before any API saw it. */
export function refusalOfHttpError({ message }: Error, status = 400): ToolbusError {
  if (status === 404) return new ToolbusError('not_found', `${message}. GET /openapi.json lists the routes.`);
  if (status === 415) return invalidField('Content-Type', `must be ${MediaType.description}`);
  return new ToolbusError('invalid_request', `The request is malformed: ${message}.`);
}

/** For bytes that are not HTTP, so that there is only a socket to answer on. */
export function refuseConnection(error: Error & { code?: string }, socket: Socket): void {
  // An upload has time limits of its own, which are longer.
  if (error.code === 'ERR_HTTP_REQUEST_TIMEOUT' && carriesUpload(socket)) return;
  if (!socket.writable) return void socket.destroy();
  const problem = problemOf(
    error.code === 'HPE_HEADER_OVERFLOW'
      ? new ToolbusError('too_large', `The URL and headers must be at most ${maxHeaderSize} bytes.`)
      : refusalOfHttpError(error),
  );
  const body = stringifyJson(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    `Content-Type: ${PROBLEM_TYPE}`,
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Connection: close',
  ];
  socket.end(`${head.join('\r\n')}\r\n\r\n${body}`, () => socket.destroy());
}

/** Answers unknown routes and unreadable requests in the same form as everything else. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: Error & { statusCode?: number }, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    sendProblem(reply, refusalOfRouteError(error, reply, this.log));
  }
}

/** For what is thrown outside an API's own handler. */
export function refusalOfRouteError(
  error: Error & { statusCode?: number },
  reply: FastifyReply,
  log: Log,
): ToolbusError {
  const status = (error instanceof HttpException ? error.getStatus() : error.statusCode) ?? 500;
  if (status === 413) return bodyTooLarge(bodyLimitOf(reply.request));
  return status < 500 ? refusalOfHttpError(error, status) : publicErrorOf(error, log);
}
