import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import {
  CreateCompletionTurn,
  GetVisibleAgent,
  LIMITS,
  ListVisibleAgents,
  type Operation,
  ToolbusError,
  type Turn,
  type VisibleAgent,
} from '#contracts';
import { Lifecycle } from '#runtime';
import { Log, Tracing } from '#telemetry';
import { TOO_MUCH_BESIDE_FILES } from '../../memory/memory-budgets';
import {
  type EventStream,
  isEventStream,
  publicErrorOf,
  type RawInput,
  type Reply,
} from '../../requests/api-request';
import { RequestPipeline } from '../../requests/request-pipeline';
import type { Api } from '../api';
import { refusalOfRouteError, refusing } from '../http/problem';
import { bodyOf, readJson } from '../http/read-request';
import { ServerSentEvents } from '../http/server-sent-events';
import { inServerSpan, requestHeadOf, routeOf, sendJson } from '../http/serving';
import { base64CharsIn } from './chat-content';
import { type ChatOptions, readChatRequest } from './chat-request';
import { completionOf, errorOf, failureOf, modelOf, statusFor, streamErrorOf } from './completion';
import { CompletionChunks, frameOf } from './completion-chunks';

type Serve = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;

/** Agents as the models of a Chat Completions API. */
@Injectable()
export class OpenAiApi implements Api {
  constructor(
    private readonly pipeline: RequestPipeline,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly tracing: Tracing,
  ) {}

  addRoutes(server: FastifyInstance): void {
    this.route(server, CreateCompletionTurn, (request, reply) => this.complete(request, reply));
    this.route(server, ListVisibleAgents, async (request, reply) => {
      const agents = await this.read<VisibleAgent[]>(ListVisibleAgents, request, reply);
      sendJson(reply, { object: 'list', data: agents.map(modelOf) });
    });
    this.route(server, GetVisibleAgent, async (request, reply) =>
      sendJson(reply, modelOf(await this.read(GetVisibleAgent, request, reply))),
    );
    const detail = 'Only POST /openai/v1/chat/completions and GET /openai/v1/models are served here.';
    server.route({
      method: ['GET', 'POST', 'DELETE'],
      url: '/openai/*',
      handler: (_request, reply) => refuse(reply, new ToolbusError('not_found', detail)),
    });
  }

  private route(server: FastifyInstance, operation: Operation, serve: Serve): void {
    const serveOrRefuse: Serve = (request, reply) =>
      serve(request, reply).catch((error: unknown) => refuse(reply, publicErrorOf(error, this.log)));
    server.route({
      ...routeOf(operation),
      bodyLimit: operation.maxBodyBytes,
      errorHandler: (error, _request, reply) => refuse(reply, refusalOfRouteError(error, reply, this.log)),
      handler: (request, reply) =>
        this.lifecycle.track(
          inServerSpan(this.tracing, operation, reply, () => serveOrRefuse(request, reply)),
        ),
    });
  }

  private async read<T>(operation: Operation, request: FastifyRequest, reply: FastifyReply): Promise<T> {
    const apiRequest = {
      ...requestHeadOf(request, reply),
      readInput: () => ({ params: { ...(request.params as object) } }),
    };
    return ((await this.pipeline.perform(operation, apiRequest)) as Reply<T>).body;
  }

  private async complete(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const head = requestHeadOf(request, reply);
    let chat!: ChatOptions;
    const readInput = async (bytes: Uint8Array | undefined): Promise<RawInput> => {
      const { input, options, ignored } = await readChatRequest(await readJson(bytes));
      if ((bytes?.length ?? 0) - base64CharsIn(input.messages) > LIMITS.requestBytes)
        throw TOO_MUCH_BESIDE_FILES;
      chat = options;
      if (ignored.length > 0) reply.header('toolbus-ignored', ignored.join(', '));
      // OpenAI's clients repeat a failed request unasked, and from here on the agent's tools may have run.
      if (head.idempotencyKey === undefined) reply.header('x-should-retry', 'false');
      return { body: input };
    };
    const answer = await this.pipeline.perform(CreateCompletionTurn, {
      ...head,
      body: bodyOf(request),
      readInput,
    });
    if (isEventStream(answer)) return this.stream(answer, chat, reply);

    const turn = answer.body as Turn;
    const failure = failureOf(turn, head.idempotencyKey !== undefined);
    reply
      .header('x-request-id', turn.id)
      .code(statusFor(request.headers['user-agent'], failure?.status ?? 200));
    sendJson(reply, failure?.body ?? completionOf(turn, chat.model));
  }

  private async stream(answer: EventStream, chat: ChatOptions, reply: FastifyReply): Promise<void> {
    const events = new ServerSentEvents(reply);
    const chunks = new CompletionChunks(chat);
    try {
      await answer.pipeTo((event) => {
        const frames = chunks.framesOf(event);
        return frames === '' ? undefined : events.write(frames);
      });
      events.end();
    } catch (error) {
      events.end(frameOf(streamErrorOf(publicErrorOf(error, this.log))));
    }
  }
}

function refuse(reply: FastifyReply, refusal: ToolbusError): void {
  sendJson(refusing(reply, refusal), errorOf(refusal));
}
