import { Injectable } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { ToolbusError } from '#contracts';
import { Lifecycle } from '#runtime';
import { Log, Tracing } from '#telemetry';
import { MemoryBudgets } from '../../memory/memory-budgets';
import { publicErrorOf } from '../../requests/api-request';
import type { Api } from '../api';
import { sendProblem } from '../http/problem';
import { limitPartialMessages } from '../websocket/partial-messages';
import { CallWebhooks } from './call-webhooks';
import type { PhoneCall } from './phone-call';
import { PhoneConversations } from './phone-conversations';
import { RelaySession } from './relay-session';
import { type TwilioRequest, TwilioRequests, type TwilioRoute } from './twilio-requests';
import { ACTION_PATH, RELAY_PATH, VOICE_PATH } from './twilio-routes';

type Webhook = (call: PhoneCall, form: URLSearchParams, request: TwilioRequest) => Promise<string>;

/** The three requests of a ConversationRelay call. They share no memory, so any replica can serve each. */
@Injectable()
export class TwilioApi implements Api {
  static readonly providers = [CallWebhooks, PhoneConversations, TwilioRequests];

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly conversations: PhoneConversations,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly requests: TwilioRequests,
    private readonly tracing: Tracing,
    private readonly webhooks: CallWebhooks,
  ) {}

  /** It needs the WebSocket plugin, which `WebSocketApi` registers. */
  addRoutes(server: FastifyInstance): void {
    this.addWebhook(server, VOICE_PATH, (call, form) => this.webhooks.answer(call, form));
    this.addWebhook(server, ACTION_PATH, (call, form, { params }) =>
      this.webhooks.afterSession(call, form, Number(params.failures) || 0),
    );
    server.after(() => this.addSocket(server));
  }

  private addWebhook(server: FastifyInstance, path: string, webhook: Webhook): void {
    const options = {
      kind: SpanKind.SERVER,
      attributes: { 'http.request.method': 'POST', 'http.route': path },
    };
    server.post<TwilioRoute>(path, (request, reply) => {
      const serving = this.tracing.inSpan(`POST ${path}`, options, async (span) => {
        const { call, form } = await this.requests.verify(request);
        span.setAttribute('toolbus.phone.call_sid', call.sid);
        reply.type('text/xml; charset=utf-8').send(await webhook(call, form, request));
      });
      this.lifecycle.track(serving.catch((error: unknown) => this.refuse(reply, error)));
    });
  }

  private addSocket(server: FastifyInstance): void {
    const verified = new WeakMap<TwilioRequest, PhoneCall>();
    server.route<TwilioRoute>({
      method: 'GET',
      url: RELAY_PATH,
      preValidation: (request, reply, upgrade) => {
        const accept = ({ call }: { call: PhoneCall }): void => {
          verified.set(request, call);
          upgrade();
        };
        this.requests.verify(request).then(accept, (error: unknown) => this.refuse(reply, error));
      },
      handler: (_request, reply) =>
        sendProblem(reply, new ToolbusError('invalid_request', 'Open this route as a WebSocket.')),
      wsHandler: (socket, request) => {
        const call = verified.get(request)!;
        const log = this.log.child({ tenant_id: call.caller.tenant_id, call_sid: call.sid });
        limitPartialMessages(socket, request.raw.socket, this.budgets.received, () => call.caller.tenant_id);
        const session = new RelaySession(socket, call, this.conversations, this.tracing, log);
        this.lifecycle.track(session.serve(this.lifecycle));
      },
    });
  }

  private refuse(reply: FastifyReply, error: unknown): void {
    sendProblem(reply, publicErrorOf(error, this.log));
  }
}
