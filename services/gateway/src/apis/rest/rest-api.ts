import cors from '@fastify/cors';
import { setImmediate as nextRound } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import {
  type FileContent,
  FollowConversation,
  invalidField,
  type Operation,
  OPERATIONS,
  type TextFile,
} from '#contracts';
import { stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { Log, Tracing } from '#telemetry';
import { isEventStream, publicErrorOf, type RawInput } from '../../requests/api-request';
import { RequestPipeline } from '../../requests/request-pipeline';
import type { Api } from '../api';
import { sendProblem } from '../http/problem';
import { bodyOf, headerOf, readJson, readUrlValues } from '../http/read-request';
import { ServerSentEvents } from '../http/server-sent-events';
import { inServerSpan, requestHeadOf, routeOf } from '../http/serving';
import { uploadOf } from '../http/uploads';
import { sendFile } from './send-file';

const HUGE_REPLY_CHARS = 8 * 1024 * 1024;

// Any origin is allowed: a request carries its own key, and no cookies are used.
const CORS = {
  origin: '*',
  methods: ['GET', 'POST'],
  exposedHeaders: ['retry-after', 'etag', 'content-disposition'],
  maxAge: 7200,
  strictPreflight: false,
};

/** One route for each operation. */
@Injectable()
export class RestApi implements Api {
  constructor(
    private readonly pipeline: RequestPipeline,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly tracing: Tracing,
  ) {}

  addRoutes(server: FastifyInstance): void {
    server.register(cors, CORS);
    for (const operation of OPERATIONS) if (operation.binary !== 'body') this.addRoute(server, operation);
    server.register((unparsed, _options, registered) => {
      unparsed.removeAllContentTypeParsers();
      unparsed.addContentTypeParser('*', (_request, _payload, done) => done(null));
      for (const operation of OPERATIONS) if (operation.binary === 'body') this.addRoute(unparsed, operation);
      registered();
    });
  }

  private addRoute(server: FastifyInstance, operation: Operation): void {
    server.route({
      ...routeOf(operation),
      handler: (request, reply) =>
        this.lifecycle.track(
          inServerSpan(this.tracing, operation, reply, () => this.serve(operation, request, reply)),
        ),
    });
  }

  private async serve(operation: Operation, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    let events: ServerSentEvents | undefined;
    try {
      const answer = await this.pipeline.perform(operation, {
        body: bodyOf(request),
        readInput: (bytes) => inputOf(operation, request, bytes),
        upload: operation.binary === 'body' ? uploadOf(reply.raw) : undefined,
        header: (name) => headerOf(request, name),
        ...requestHeadOf(request, reply),
      });
      if (isEventStream(answer)) {
        const opened = (events = new ServerSentEvents(reply));
        await answer.pipeTo((event) => opened.send(event));
        opened.end();
      } else if (answer.download) {
        await sendFile(reply, (answer.body as FileContent).file, answer.download);
      } else if (answer.status === 204) {
        reply.code(204).send();
      } else if (operation.mediaType) {
        const { name, text } = answer.body as TextFile;
        reply.header('content-disposition', `attachment; filename="${name}"`);
        reply.type(`${operation.mediaType}; charset=utf-8`).send(text);
      } else {
        const json = stringifyJson(answer.body);
        // Writing a huge reply's JSON and encoding it must not add up to one stall.
        if (json.length > HUGE_REPLY_CHARS) await nextRound();
        if (answer.etag) reply.header('etag', answer.etag);
        reply.code(answer.status).type('application/json').send(json);
      }
    } catch (error) {
      const refusal = publicErrorOf(error, this.log);
      if (events) events.fail(refusal);
      // A download that is shorter than its Content-Length is an error in every client.
      else if (reply.raw.headersSent) reply.raw.destroy();
      else sendProblem(reply, refusal);
    }
  }
}

async function inputOf(
  operation: Operation,
  request: FastifyRequest,
  bytes: Uint8Array | undefined,
): Promise<RawInput> {
  if (operation.binary === 'body') return uploadInputOf(request);
  // A client that reconnects sends its first URL again, so the header is the newer of the two.
  const after = operation === FollowConversation && headerOf(request, 'last-event-id');
  return {
    params: readUrlValues(operation.params, request.params),
    query: readUrlValues(operation.query, { ...(request.query as object), ...(after && { after }) }),
    body: await readJson(bytes),
  };
}

function uploadInputOf(request: FastifyRequest): RawInput {
  if ((headerOf(request, 'content-encoding') ?? 'identity') !== 'identity')
    throw invalidField('Content-Encoding', 'is not supported. Send the bytes as they are to be stored');
  const { name, ...query } = request.query as Record<string, unknown>;
  const media_type = headerOf(request, 'content-type');
  return { query: name ? { ...query, name } : query, body: { ...(media_type && { media_type }), data: '' } };
}
