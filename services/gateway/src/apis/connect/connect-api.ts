import { Injectable } from '@nestjs/common';
import { SpanKind } from '@opentelemetry/api';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { connectCallbackPath, connectLinkPath, ConnectorName, type ConnectStep } from '#contracts';
import { FinishConsent, hasCode, Id, isOutage, MAX_TOKEN_CHARS, OpenConnectLink } from '#contracts';
import { Lifecycle } from '#runtime';
import { contractChecker } from '#schema';
import { Log, Tracing } from '#telemetry';
import { ServiceClient } from '../../requests/service-client';
import type { Api } from '../api';
import { bodyOf } from '../http/read-request';
import { pageOf, type PageStep } from './pages';

/** Room for the longest key, with every character escaped. */
const MAX_FORM_BYTES = 4 * MAX_TOKEN_CHARS;
const LINK_TOKEN = /^[\w-]{43}$/;
const HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-robots-tag': 'noindex',
};

const checkId = contractChecker(Id);
const checkName = contractChecker(ConnectorName);

type Request = FastifyRequest<{ Params: Record<string, string> }>;

/** The pages at which users connect their accounts. Their URLs hold credentials, so only the route is traced. */
@Injectable()
export class ConnectApi implements Api {
  constructor(
    private readonly services: ServiceClient,
    private readonly lifecycle: Lifecycle,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  addRoutes(server: FastifyInstance): void {
    const add = (
      method: 'GET' | 'POST',
      url: string,
      next: (request: Request) => Promise<ConnectStep>,
    ): void => {
      const route = url.replace(/:(\w+)/g, '{$1}');
      const options = {
        kind: SpanKind.SERVER,
        attributes: { 'http.request.method': method, 'http.route': route },
      };
      const handler = (request: Request, reply: FastifyReply): void =>
        this.lifecycle.track(
          this.tracing.inSpan(`${method} ${route}`, options, async (span) => {
            send(reply, await next(request).catch((error: unknown) => this.stepAfter(error)));
            span.setAttribute('http.response.status_code', reply.statusCode);
          }),
        );
      server.route({ method, url, bodyLimit: MAX_FORM_BYTES, handler });
    };
    add('GET', connectLinkPath(':token'), (request) => this.openLink(request));
    add('POST', connectLinkPath(':token'), (request) => this.openLink(request, keyIn(request)));
    add('GET', connectCallbackPath(':tenant_id', ':connector'), (request) => this.finishConsent(request));
  }

  private async openLink({ params: { token = '' } }: Request, key?: string): Promise<ConnectStep> {
    if (!LINK_TOKEN.test(token)) return { type: 'invalid_link' };
    return this.services.request(OpenConnectLink, { token, key }, this.lifecycle.stopping);
  }

  private async finishConsent({ params, url }: Request): Promise<ConnectStep> {
    const { tenant_id = '', connector = '' } = params;
    if (checkId(tenant_id).length + checkName(connector).length > 0) return { type: 'invalid_callback' };
    const callback = { tenant_id: tenant_id.toLowerCase(), connector, query: /\?(.*)/s.exec(url)?.[1] ?? '' };
    return this.services.request(FinishConsent, callback, this.lifecycle.stopping);
  }

  private stepAfter(error: unknown): PageStep {
    if (hasCode(error, 'not_found')) return { type: 'invalid_callback' };
    if (!isOutage(error)) this.log.error({ err: error }, 'A page for connecting an account failed');
    return { type: 'unavailable' };
  }
}

function keyIn(request: Request): string {
  return new URLSearchParams(new TextDecoder().decode(bodyOf(request)?.take())).get('key') ?? '';
}

function send(reply: FastifyReply, step: ConnectStep | PageStep): void {
  reply.headers(HEADERS);
  if (step.type === 'redirect')
    return void reply.redirect(step.url, reply.request.method === 'POST' ? 303 : 302);
  const { status, html, contentSecurityPolicy } = pageOf(step);
  reply
    .code(status)
    .type('text/html; charset=utf-8')
    .header('content-security-policy', contentSecurityPolicy)
    .send(html);
}
