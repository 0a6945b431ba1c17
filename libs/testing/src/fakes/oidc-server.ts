import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request as httpRequest } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Configuration, JWK, default as Provider } from 'oidc-provider';
import type { HeaderValues } from '../http/client';
import { jsonIn, type RecordedRequest } from './endpoint';
import { errorPage, INTERACTION_PATH, serveInteraction } from './oidc-pages';
import type { OidcStorage } from './oidc-storage';

const API_SCOPES = ['api', 'read', 'write'];
const DAY_SECONDS = 86_400;

export interface ProviderReply {
  status: number;
  headers: HeaderValues;
  /** Parsed, where it is JSON. */
  body: any;
}

export interface OidcServer {
  provider: Provider;
  /** Has the provider answer a request that came to the issuer's address. */
  answer(request: RecordedRequest): Promise<ProviderReply>;
  stop(): void;
}

let signingKey: JWK | undefined;

function configuration(storage: OidcStorage, accessTokenSeconds: () => number): Configuration {
  signingKey ??= generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const longLived = ['Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session'];
  return {
    adapter: storage.adapter,
    jwks: { keys: [signingKey] },
    cookies: { keys: [randomUUID()] },
    clockTolerance: 0,
    scopes: ['openid', 'offline_access', ...API_SCOPES],
    pkce: { required: () => true },
    rotateRefreshToken: true,
    issueRefreshToken: (_, client) => client.grantTypeAllowed('refresh_token'),
    expiresWithSession: () => false,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    clientBasedCORS: () => false,
    renderError(context, error) {
      context.type = 'html';
      context.body = errorPage(error);
    },
    ttl: {
      ...Object.fromEntries(longLived.map((model) => [model, DAY_SECONDS])),
      AuthorizationCode: 600,
      AccessToken: accessTokenSeconds,
      ClientCredentials: accessTokenSeconds,
    },
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      clientCredentials: { enabled: true },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: API_SCOPES.join(' ') }),
      },
    },
  };
}

/** Runs oidc-provider on a port of its own, behind the address `issuer`. */
export async function startOidcServer(
  issuer: string,
  storage: OidcStorage,
  accessTokenSeconds: () => number,
): Promise<OidcServer> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- on demand, so that other tests do not pay for it
  const library = require('oidc-provider') as { default: typeof Provider };
  const provider = new library.default(issuer, configuration(storage, accessTokenSeconds));
  provider.use((context, next) => {
    if (context.path === '/.well-known/oauth-authorization-server')
      context.path = '/.well-known/openid-configuration';
    if (context.path === '/auth') {
      // Each consent starts signed out, so that one browser can play several users.
      delete context.req.headers.cookie;
      if (!context.query.scope) context.query = { ...context.query, scope: 'api' };
    }
    return next();
  });
  const serveProtocol = provider.callback();
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    if (!request.url!.startsWith(INTERACTION_PATH)) return void serveProtocol(request, response);
    serveInteraction(provider, request, response).catch((error) =>
      response.writeHead(400, { 'content-type': 'text/html' }).end(errorPage(error)),
    );
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    provider,
    answer: (request) => forward(request, port),
    stop: () => server.close().closeAllConnections(),
  };
}

async function forward(request: RecordedRequest, port: number): Promise<ProviderReply> {
  const { method, url: path, headers } = request;
  const sent = httpRequest({ host: '127.0.0.1', port, method, path, headers }).end(request.text);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const body = await text(response);
  // A test may change the body.
  delete response.headers['content-length'];
  return {
    status: response.statusCode!,
    headers: response.headers as HeaderValues,
    body: jsonIn(body) ?? body,
  };
}
