import { Injectable } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import {
  callbackPath,
  CallbackStatus,
  Closed,
  fileNotStored,
  fileSummaryOf,
  hasCode,
  Id,
  PrepareCallbackFile,
  type PayloadOf,
  SubmitCallback,
  ToolbusError,
} from '#contracts';
import { FileClient } from '#files';
import type { JsonObject } from '#json';
import { Lifecycle } from '#runtime';
import { contractChecker, describeProblems } from '#schema';
import { Log, Tracing } from '#telemetry';
import { FileHandlers } from '../../handlers/file-handlers';
import type { Reservation } from '../../memory/budget';
import { ANONYMOUS, MemoryBudgets, type RequestBody } from '../../memory/memory-budgets';
import { publicErrorOf } from '../../requests/api-request';
import { ServiceClient } from '../../requests/service-client';
import type { Api } from '../api';
import { sendProblem } from '../http/problem';
import { headerOf } from '../http/read-request';
import { disconnectionOf } from '../http/serving';
import { uploadOf } from '../http/uploads';
import { announcesFile, isFile, textOf } from './callback-body';

type Submission = PayloadOf<typeof SubmitCallback>;
type Callback = Omit<Submission, 'text' | 'file'>;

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
    private readonly files: FileClient,
    private readonly uploads: FileHandlers,
    private readonly lifecycle: Lifecycle,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  addRoutes(server: FastifyInstance): void {
    const handler = (request: FastifyRequest<Route>, reply: FastifyReply): void => {
      const attributes = { 'http.request.method': 'POST', 'http.route': ROUTE };
      const options = { kind: SpanKind.SERVER, parent: headerOf(request, 'traceparent'), attributes };
      this.lifecycle.track(
        this.tracing.inSpan(`POST ${ROUTE}`, options, async (span) => {
          await this.serve(request, reply);
          span.setAttribute('http.response.status_code', reply.statusCode);
        }),
      );
    };
    server.post<Route>(callbackPath(':tenant_id', ':call_id', ':token'), {
      // This comes before the body is buffered.
      onRequest: (request, reply, done) => (announcesFile(request) ? handler(request, reply) : done()),
      handler,
    });
  }

  private async serve(request: FastifyRequest<Route>, reply: FastifyReply): Promise<void> {
    let parsing: Reservation | undefined;
    try {
      const callback = callbackOf(request);
      if (announcesFile(request)) await this.submitFile(callback, reply);
      else {
        parsing = await this.budgets.reserveParsing(ANONYMOUS, request.body);
        const bytes = request.body?.take() ?? new Uint8Array();
        if (isFile(request, bytes)) await this.submitFile(callback, reply, bytes);
        else await this.submit({ ...callback, text: textOf(request, bytes) });
      }
      reply.code(204).send();
    } catch (error) {
      sendProblem(reply, publicErrorOf(error, this.log));
    } finally {
      parsing?.release();
    }
  }

  private async submitFile(callback: Callback, reply: FastifyReply, buffered?: Uint8Array): Promise<void> {
    const { 'content-type': content_type, 'content-disposition': content_disposition } =
      reply.request.headers;
    const asked = { ...callback, content_type, content_disposition };
    const file = await this.services.request(PrepareCallbackFile, asked, this.lifecycle.stopping);
    const give = (output: JsonObject): Promise<void> => this.submit({ ...callback, text: '', file: output });
    try {
      const stored = await (buffered
        ? this.files.store(file, buffered)
        : this.uploads.receive(file, Buffer.alloc(0), uploadOf(reply.raw), disconnectionOf(reply)));
      await give({ file: fileSummaryOf(stored) });
    } catch (error) {
      if (hasCode(error, 'idempotency_mismatch'))
        throw new ToolbusError('conflict', 'Another file has been given for this call.');
      // The job has been done, so its call must not be left to end as `unknown`.
      if (hasCode(error, 'too_large') || hasCode(error, 'budget_exceeded'))
        await give(fileNotStored(file, error));
      throw error;
    }
  }

  private async submit(submission: Submission): Promise<void> {
    await this.services.request(SubmitCallback, submission, this.lifecycle.stopping);
  }
}

function callbackOf({ params, query }: FastifyRequest<Route>): Callback {
  if ([params.tenant_id, params.call_id].flatMap(checkId).length > 0) {
    throw new ToolbusError('not_found', 'This is not a callback URL. Use it exactly as it was given.');
  }
  // A misspelt `status` must not turn a failure into a success.
  const options = { status: 'succeeded' as const, ...query };
  const errors = checkQuery(options);
  if (errors.length > 0) throw new ToolbusError('invalid_request', describeProblems(errors), { errors });
  return { ...params, ...options };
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
    summary: "Give a long job's result, as JSON, text or a file, at the URL that came with its call",
    tags: ['callbacks'],
    security: [],
    parameters: [...inPath, { name: 'status', in: 'query', schema: CallbackStatus }],
    requestBody: {
      content: {
        'application/json': { schema: {} },
        '*/*': { schema: { type: 'string', format: 'binary' } },
      },
    },
    responses: { 204: { description: 'No Content' }, default: refusal },
  };
  return { [ROUTE]: { post } };
}
