import { Injectable } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import {
  callbackPath,
  CallbackStatus,
  Closed,
  Id,
  type PayloadOf,
  SubmitCallback,
  ToolbusError,
} from '#contracts';
import { Lifecycle } from '#runtime';
import { contractChecker, describeProblems } from '#schema';
import { Log, Tracing } from '#telemetry';
import type { Reservation } from '../../memory/budget';
import { ANONYMOUS, MemoryBudgets, type RequestBody } from '../../memory/memory-budgets';
import { publicErrorOf } from '../../requests/api-request';
import { ServiceClient } from '../../requests/service-client';
import type { Api } from '../api';
import { sendProblem } from '../http/problem';
import { decode, headerOf } from '../http/read-request';

type Submission = PayloadOf<typeof SubmitCallback>;

interface Route {
  Params: Pick<Submission, 'tenant_id' | 'call_id' | 'token'>;
  Querystring: Partial<Pick<Submission, 'status'>>;
  Body: RequestBody | undefined;
}

const ROUTE = callbackPath('{tenant_id}', '{call_id}', '{token}');
const checkId = contractChecker(Id);
const checkQuery = contractChecker(Closed({ status: CallbackStatus }));

/** Takes the results of long jobs. The token in the URL stands in for a key, so only the route is traced. */
@Injectable()
export class CallbackApi implements Api {
  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly services: ServiceClient,
    private readonly lifecycle: Lifecycle,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  addRoutes(server: FastifyInstance): void {
    server.post<Route>(callbackPath(':tenant_id', ':call_id', ':token'), (request, reply) => {
      const attributes = { 'http.request.method': 'POST', 'http.route': ROUTE };
      const options = { kind: SpanKind.SERVER, parent: headerOf(request, 'traceparent'), attributes };
      this.lifecycle.track(
        this.tracing.inSpan(`POST ${ROUTE}`, options, async (span) => {
          await this.serve(request, reply);
          span.setAttribute('http.response.status_code', reply.statusCode);
        }),
      );
    });
  }

  private async serve(request: FastifyRequest<Route>, reply: FastifyReply): Promise<void> {
    let parsing: Reservation | undefined;
    try {
      parsing = await this.budgets.reserveParsing(ANONYMOUS, request.body);
      await this.services.request(SubmitCallback, submissionOf(request), this.lifecycle.stopping);
      reply.code(204).send();
    } catch (error) {
      sendProblem(reply, publicErrorOf(error, this.log));
    } finally {
      parsing?.release();
    }
  }
}

function submissionOf({ params, query, body }: FastifyRequest<Route>): Submission {
  if ([params.tenant_id, params.call_id].flatMap(checkId).length > 0) {
    throw new ToolbusError('not_found', 'This is not a callback URL. Use it exactly as it was given.');
  }
  // A misspelt `status` must not turn a failure into a success.
  const options = { status: 'succeeded' as const, ...query };
  const errors = checkQuery(options);
  if (errors.length > 0) throw new ToolbusError('invalid_request', describeProblems(errors), { errors });
  return { ...params, ...options, text: decode(body?.take()) };
}

/** As OpenAPI describes it. */
export function callbackRoute(refusal: object): Record<string, object> {
  const inPath = ['tenant_id', 'call_id', 'token'].map((name) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const post = {
    operationId: 'callbacks.submit',
    summary: "Give a long job's result, as JSON or text, at the URL that came with its call",
    tags: ['callbacks'],
    security: [],
    parameters: [...inPath, { name: 'status', in: 'query', schema: CallbackStatus }],
    requestBody: { content: { 'application/json': { schema: {} } } },
    responses: { 204: { description: 'No Content' }, default: refusal },
  };
  return { [ROUTE]: { post } };
}
