import { randomUUID } from 'node:crypto';
import type { errors, KoaContextWithOIDC } from 'oidc-provider';
import { type EndpointReply, type FakeEndpoint, fakeEndpoint, type RecordedRequest } from './endpoint';
import { ConsentBrowser, type VisitedPage } from './oidc-browser';
import { type OidcServer, type ProviderReply, startOidcServer } from './oidc-server';
import { OidcStorage } from './oidc-storage';

const SCOPES = ['openid', 'offline_access', 'api'];

export interface OidcProviderOptions {
  accessTokenSeconds?: number;
  /** With `false`, `requests` stays empty. */
  record?: boolean;
}

export interface IssuedToken {
  /** The client's id, for client credentials. */
  account: string;
  grantId?: string;
  /** The resource that an access token is for. */
  audience?: string;
  issuedAt: number;
  expiresAt: number;
}

/** Stands before the token endpoint. The provider sees the request only if `answer` is called. */
export type TokenHook = (
  form: URLSearchParams,
  answer: () => Promise<ProviderReply>,
  request: RecordedRequest,
) => EndpointReply | Promise<EndpointReply>;

/**
 * The real oidc-provider on loopback. It requires PKCE, replaces a refresh token at each use, and ends the
 * whole grant when a used one comes again.
 */
export class OidcProvider {
  readonly clientId = 'toolbus';
  readonly clientSecret = `client-secret-${randomUUID()}`;
  /** The lifetime of the access tokens that are issued from now on. */
  accessTokenSeconds = 3600;
  onTokenRequest?: TokenHook;
  /** How many refreshes it has granted. */
  refreshes = 0;
  /** How often a used refresh token has come again. */
  reuses = 0;

  private readonly storage = new OidcStorage();
  private readonly issued = new Map<string, IssuedToken>();
  private readonly redirectUris = new Set<string>();
  private front!: FakeEndpoint;
  private server!: OidcServer;

  static async start({ accessTokenSeconds, record }: OidcProviderOptions): Promise<OidcProvider> {
    const started = new OidcProvider();
    if (accessTokenSeconds) started.accessTokenSeconds = accessTokenSeconds;
    started.front = await fakeEndpoint((request) => started.answer(request), { record });
    started.server = await startOidcServer(started.issuer, started.storage, () => started.accessTokenSeconds);
    started.saveClient();
    started.keepRecords();
    return started;
  }

  /** Under it are `/auth`, `/token`, `/token/revocation`, `/reg` and both kinds of discovery. */
  get issuer(): string {
    return this.front.url;
  }

  get requests(): RecordedRequest[] {
    return this.front.requests;
  }

  /** A body for `PUT /v1/connectors/{name}`. The client may redirect to each URI that was ever given. */
  connector(redirectUri?: string) {
    if (redirectUri) this.redirectUris.add(redirectUri);
    this.saveClient();
    const { issuer, clientId, clientSecret } = this;
    return { type: 'oauth2', issuer, client_id: clientId, client_secret: clientSecret, scopes: SCOPES };
  }

  /** Goes from a link through login and consent, and gives what the redirect URI answers. */
  async consent(link: string, account: string, decision: 'allow' | 'deny' = 'allow'): Promise<VisitedPage> {
    return (await this.authorize(link, account, decision)).finish();
  }

  deny(link: string): Promise<VisitedPage> {
    return this.consent(link, 'someone', 'deny');
  }

  /** As `consent`, but stops before the redirect URI. `finish` opens it, or another URL, with the cookies. */
  async authorize(link: string, account: string, decision: 'allow' | 'deny' = 'allow') {
    const browser = new ConsentBrowser(this.issuer);
    const callbackUrl = await browser.decide(link, account, decision);
    return { callbackUrl, finish: (url = callbackUrl) => browser.open(url) };
  }

  /** A new grant, as a body for `PUT /v1/users/{id}/connections/{name}`. */
  async issueTokens(account: string, seconds = this.accessTokenSeconds) {
    const { Grant, Client, AccessToken, RefreshToken } = this.server.provider;
    const scope = SCOPES.join(' ');
    const grant = new Grant({ accountId: account, clientId: this.clientId });
    grant.addOIDCScope(scope);
    const [grantId, client] = [await grant.save(), (await Client.find(this.clientId))!];
    const fields = { accountId: account, client, grantId, scope, gty: 'authorization_code' };
    return {
      access_token: await new AccessToken({ ...fields, expiresIn: seconds }).save(),
      refresh_token: await new RefreshToken(fields).save(),
      expires_in: seconds,
    };
  }

  /** Of any access or refresh token that it ever issued. Here and below, `Bearer ` may come first. */
  describe(token: string | undefined): IssuedToken | undefined {
    return this.issued.get(bare(token));
  }

  accountOf(token: string | undefined): string | undefined {
    return this.describe(token)?.account;
  }

  /** Whether it is an access token that has neither expired nor been revoked. */
  isValid(token: string | undefined): boolean {
    const isStored = this.accessTokenStores().some((tokens) => tokens.has(bare(token)));
    return isStored && Date.now() < this.describe(token)!.expiresAt;
  }

  /** Ends every grant of the account, as a user does in a service's settings. */
  revokeGrant(account: string): void {
    for (const [id, { accountId }] of this.storage.itemsOf('Grant')) {
      if (accountId === account) this.storage.revokeGrant(id);
    }
  }

  /** Its refresh token still works. */
  revokeAccessToken(token: string): void {
    for (const tokens of this.accessTokenStores()) tokens.delete(bare(token));
  }

  async stop(): Promise<void> {
    await this.front.stop();
    this.server.stop();
  }

  private accessTokenStores() {
    return ['AccessToken', 'ClientCredentials'].map((model) => this.storage.itemsOf(model));
  }

  private answer(request: RecordedRequest): EndpointReply | Promise<EndpointReply> {
    const answer = () => this.server.answer(request);
    if (request.path !== '/token' || !this.onTokenRequest) return answer();
    return this.onTokenRequest(new URLSearchParams(request.text), answer, request);
  }

  private saveClient(): void {
    this.storage.itemsOf('Client').set(this.clientId, {
      client_id: this.clientId,
      client_secret: this.clientSecret,
      grant_types: ['authorization_code', 'refresh_token', 'client_credentials'],
      // A client must have at least one.
      redirect_uris: [`${this.issuer}/unused`, ...this.redirectUris],
    });
  }

  private keepRecords(): void {
    const { provider } = this.server;
    for (const kind of ['access_token', 'refresh_token', 'client_credentials']) {
      provider.on(`${kind}.saved`, ({ jti, accountId, clientId, grantId, aud, expiration }) => {
        const issuedAt = Date.now();
        const expiresAt = issuedAt + expiration * 1000;
        this.issued.set(jti, { account: accountId ?? clientId, grantId, audience: aud, issuedAt, expiresAt });
      });
    }
    provider.on('grant.success', ({ oidc }: KoaContextWithOIDC) => {
      if (oidc.params?.grant_type === 'refresh_token') this.refreshes++;
    });
    provider.on('grant.error', (_: KoaContextWithOIDC, error: errors.OIDCProviderError) => {
      if (error.error_detail === 'refresh token already used') this.reuses++;
    });
  }
}

const bare = (token = ''): string => token.replace(/^Bearer /i, '');

export const oidcProvider = (options: OidcProviderOptions = {}): Promise<OidcProvider> =>
  OidcProvider.start(options);
