import * as openid from 'openid-client';
import type { Egress } from '#egress';
import type { Preset, TokenPair } from '../../connectors/presets';
import { errorCodeIn, OAuthError, withOAuthErrors } from './oauth-error';
import type { RegisteredClient } from './registrations';
import { askService, isSuccess, serviceFetch, type ServiceReply } from './service-requests';
import { readTokenReply } from './token-reply';

/** Long, since giving up on a reply may lose the only refresh token. It is within the default time to drain. */
const TOKEN_TIMEOUT_MS = 20_000;
const MAX_SCOPES = 256;

/**
 * What was discovered from an MCP server. It is stored with the tokens, so that they go back only to the issuer
 * and client that they came from, whatever that server says later.
 */
export interface Origin {
  issuer?: string;
  resource?: string;
  client?: RegisteredClient;
}

export interface Tokens extends TokenPair {
  origin?: Origin;
  /** When a refresh gave this same access token again. */
  reissuedAt?: number;
}

export interface IssuedTokens extends Tokens {
  scopes?: string[];
  /** Milliseconds since the epoch, as is `expiresAt`. */
  askedAt: number;
  expiresAt?: number;
}

export interface ClientSettings {
  server: Partial<openid.ServerMetadata>;
  client: RegisteredClient;
  scopes: string[];
  authorizationParams: Record<string, string>;
  redirectUri?: string;
  preset?: Preset;
  origin?: Origin;
}

/** One client at one authorization server. Its methods reject with an `OAuthError`. */
export class OAuthClient {
  constructor(
    private readonly egress: Egress,
    private readonly settings: ClientSettings,
  ) {}

  get origin(): Origin | undefined {
    return this.settings.origin;
  }

  async authorizationUrl(state: string, verifier: string): Promise<string> {
    const { scopes, preset, redirectUri, authorizationParams } = this.settings;
    const params = {
      // OpenID Connect ignores `offline_access` without it.
      ...(!preset && scopes.includes('offline_access') && { prompt: 'consent' }),
      ...preset?.authorizationParams,
      ...authorizationParams,
      ...(scopes.length > 0 && {
        [preset?.scopeParam ?? 'scope']: scopes.join(preset?.scopeSeparator ?? ' '),
      }),
      ...this.resourceParam(),
      redirect_uri: redirectUri!,
      state,
      code_challenge: await openid.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    };
    const url = await withOAuthErrors('Making the consent URL', async () =>
      Promise.resolve(openid.buildAuthorizationUrl(this.configuration(), params)),
    );
    if (await this.egress.isConfidential(url)) return url.href;
    throw new OAuthError(`${url.hostname} needs https. Only an allowed private address may use http`);
  }

  /** Whether a callback can come from this server (RFC 9207). Where its issuer is not known, the origin must fit. */
  isFromIssuer(query: URLSearchParams): boolean {
    const { issuer, authorization_response_iss_parameter_supported: isRequired } = this.settings.server;
    const named = query.getAll('iss');
    if (named.length === 0) return !isRequired;
    if (issuer !== undefined) return named.every((each) => each === issuer);
    const { authorization_endpoint = '', token_endpoint = '' } = this.settings.server;
    const origins = [authorization_endpoint, token_endpoint].flatMap((url) => URL.parse(url)?.origin ?? []);
    return named.every((each) => origins.includes(URL.parse(each)?.origin ?? ''));
  }

  /** The caller has checked the callback's state and issuer. */
  async exchange(query: URLSearchParams, verifier: string): Promise<IssuedTokens> {
    const code = query.get('code');
    if (query.has('error') || !code) {
      const error = errorCodeIn(query.get('error'));
      throw new OAuthError(`The service sent you back with ${error ?? 'no code'}`, error);
    }
    const callback = new URL(this.settings.redirectUri!);
    callback.searchParams.set('code', code);
    const issued = await this.requestTokens((configuration) =>
      openid.authorizationCodeGrant(
        configuration,
        callback,
        { pkceCodeVerifier: verifier },
        this.resourceParam(),
      ),
    );
    const { scopes } = this.settings;
    // A reply may leave out scopes that are as they were asked for.
    return {
      ...issued,
      scopes: issued.scopes ?? (scopes.length > 0 ? scopesIn(scopes.join(' ')) : undefined),
    };
  }

  async refresh(refreshToken: string): Promise<IssuedTokens> {
    const issued = await this.requestTokens((configuration) =>
      openid.refreshTokenGrant(configuration, refreshToken, this.resourceParam()),
    );
    return { ...issued, refresh_token: issued.refresh_token ?? refreshToken };
  }

  async requestOwnToken(): Promise<IssuedTokens> {
    const { scopes } = this.settings;
    const params = { ...(scopes.length > 0 && { scope: scopes.join(' ') }), ...this.resourceParam() };
    return this.requestTokens((configuration) => openid.clientCredentialsGrant(configuration, params));
  }

  /** Does nothing where the service has no endpoint for it. */
  async revoke(tokens: TokenPair): Promise<void> {
    const { server, preset, client } = this.settings;
    const url = server.revocation_endpoint;
    if (!url) return;
    const check = (reply: ServiceReply): Response => {
      if (!isSuccess(reply)) throw new OAuthError(`The revocation endpoint answered ${reply.status}`);
      return new Response(null);
    };
    const configuration = this.configuration(serviceFetch(this.egress, check));
    const requests = preset?.revocations
      ? preset
          .revocations(tokens, client)
          .map((request) => askService(this.egress, { url, ...request }).then(check))
      : (['refresh_token', 'access_token'] as const).flatMap((token_type_hint) => {
          const token = tokens[token_type_hint];
          return token ? [openid.tokenRevocation(configuration, token, { token_type_hint })] : [];
        });
    // Revoking one token often ends the other, whose request is then refused.
    const outcomes = await Promise.allSettled(requests);
    if (outcomes.every(({ status }) => status === 'rejected'))
      await withOAuthErrors('Revoking', async () => requests[0]);
  }

  private async requestTokens(
    request: (configuration: openid.Configuration) => Promise<openid.TokenEndpointResponse>,
  ): Promise<IssuedTokens> {
    const adapt = (reply: ServiceReply): Response =>
      Response.json(readTokenReply(reply, this.settings.preset));
    const askedAt = Date.now();
    const { access_token, refresh_token, expires_in, scope } = await withOAuthErrors(
      'The token request',
      () => request(this.configuration(serviceFetch(this.egress, adapt, TOKEN_TIMEOUT_MS))),
    );
    return {
      access_token,
      refresh_token,
      origin: this.origin,
      scopes: scope ? scopesIn(scope) : undefined,
      askedAt,
      expiresAt: expires_in === undefined ? undefined : Date.now() + expires_in * 1000,
    };
  }

  private resourceParam(): Record<string, string> {
    const resource = this.origin?.resource;
    return resource ? { resource } : {};
  }

  private configuration(fetch?: openid.CustomFetch): openid.Configuration {
    const {
      authorization_endpoint,
      token_endpoint,
      revocation_endpoint,
      issuer = 'unknown',
    } = this.settings.server;
    const configuration = new openid.Configuration(
      { issuer, authorization_endpoint, token_endpoint, revocation_endpoint },
      this.settings.client.client_id,
      undefined,
      this.authentication(),
    );
    // The egress guard decides where `http` may go, and keeps the time.
    openid.allowInsecureRequests(configuration);
    if (fetch) configuration[openid.customFetch] = fetch;
    return configuration;
  }

  private authentication(): openid.ClientAuth {
    const { client, server } = this.settings;
    if (!client.client_secret) return openid.None();
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post') ?? true;
    const isPost = client.client_auth ? client.client_auth === 'post' : takesPost;
    return (isPost ? openid.ClientSecretPost : basicAuthentication)(client.client_secret);
  }
}

/** The library's own also escapes `-`, `_` and `.`, which many services never unescape. */
function basicAuthentication(secret: string): openid.ClientAuth {
  return (_server, { client_id }, _body, headers) => {
    const credentials = [client_id, secret].map(encodeURIComponent).join(':');
    headers.set('authorization', `Basic ${btoa(credentials)}`);
  };
}

/** GitHub and Slack separate them with commas. */
function scopesIn(scope: string): string[] {
  return scope
    .split(/[\s,]+/)
    .filter((each) => /^[!-~]{1,512}$/.test(each))
    .slice(0, MAX_SCOPES);
}
