import { Injectable } from '@nestjs/common';
import { randomPKCECodeVerifier } from 'openid-client';
import { type ConnectStep, type FinishConsent, MAX_TOKEN_CHARS, type PayloadOf } from '#contracts';
import { Database } from '#database';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log } from '#telemetry';
import { Connectors, isShared, type LoadedConnector } from '../connectors/connectors';
import { holdConnector, withUserLock } from './connection-rows';
import { ConnectionWriter } from './connection-writer';
import { ConsentStore } from './consent-store';
import { digestOfToken, type Link, Links } from './links';
import type { IssuedTokens } from './oauth/oauth-client';
import { OAuthClients } from './oauth/oauth-clients';
import { OAuthError } from './oauth/oauth-error';

const INVALID_LINK: ConnectStep = { type: 'invalid_link' };
const INVALID_CALLBACK: ConnectStep = { type: 'invalid_callback' };

/** Leads a user's browser from a link to a connection. */
@Injectable()
export class ConsentFlow {
  constructor(
    private readonly database: Database,
    private readonly connectors: Connectors,
    private readonly links: Links,
    private readonly consents: ConsentStore,
    private readonly clients: OAuthClients,
    private readonly writer: ConnectionWriter,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  /** @param key What the user has typed into the link's form. */
  async open(token: string, key?: string): Promise<ConnectStep> {
    const link = await this.links.find(digestOfToken(token));
    const connector = link && (await this.connectors.find(link.tenant_id, link.connector));
    if (!link || !connector || isShared(connector)) return INVALID_LINK;
    if (connector.type === 'key') return this.takeKey(connector, link, key?.trim());
    try {
      return await this.sendToService(connector, link);
    } catch (error) {
      return this.failure(link, error);
    }
  }

  async finish(callback: PayloadOf<typeof FinishConsent>): Promise<ConnectStep> {
    const query = new URLSearchParams(callback.query);
    const connector = await this.connectors.find(callback.tenant_id, callback.connector);
    const consent =
      connector && (await this.consents.take(this.database, connector, 'started', query.get('state') ?? ''));
    const link = consent && (await this.links.find(consent.link));
    if (!connector || !consent || !link) return INVALID_CALLBACK;
    const { origin, verifier } = consent.content;
    try {
      const client = await this.clients.clientOf(connector, origin);
      if (!client.isFromIssuer(query)) {
        this.logFailure(link, "The callback's iss is not the connector's issuer");
        return INVALID_CALLBACK;
      }
      if (query.get('error') === 'access_denied') return denial(connector, link);
      return await this.complete(connector, link, await client.exchange(query, verifier));
    } catch (error) {
      if (error instanceof OAuthError) await this.clients.noteRefusal(connector, origin, error);
      return this.failure(link, error);
    }
  }

  private async sendToService(connector: LoadedConnector, link: Link): Promise<ConnectStep> {
    const client = await this.clients.clientOf(connector);
    const verifier = randomPKCECodeVerifier();
    const state = await withUserLock(this.database, link, (rows) =>
      this.consents.add(rows, connector, link, 'started', { verifier, origin: client.origin }),
    );
    return state ? { type: 'redirect', url: await client.authorizationUrl(state, verifier) } : INVALID_LINK;
  }

  private async takeKey(
    connector: LoadedConnector,
    link: Link,
    key: string | undefined,
  ): Promise<ConnectStep> {
    const problem = key === undefined ? undefined : problemOf(key);
    if (key && !problem) return this.complete(connector, link, { access_token: key, askedAt: Date.now() });
    const return_origin = connector.return_url && new URL(connector.return_url).origin;
    return { type: 'key_form', ...partiesOf(link), return_origin, problem };
  }

  private async complete(connector: LoadedConnector, link: Link, tokens: IssuedTokens): Promise<ConnectStep> {
    const step = await retryDuringOutage(this.lifecycle.stopping, () =>
      withUserLock(this.database, link, async (rows): Promise<ConnectStep> => {
        // The user may have been erased, or have connected by another way, while the service was asked.
        if (!(await this.links.find(link.sha256, rows))) return INVALID_LINK;
        await holdConnector(rows, connector.name);
        if (connector.return_url) {
          const confirmation = await this.consents.add(rows, connector, link, 'unconfirmed', tokens);
          return confirmation ? returnTo(connector.return_url, link, { confirmation }) : INVALID_LINK;
        }
        await this.writer.connect(rows, connector, link.user, tokens);
        return { type: 'connected', ...partiesOf(link) };
      }),
    );
    if (step.type === 'connected') this.writer.announce(link);
    return step;
  }

  private failure(link: Link, error: unknown): ConnectStep {
    if (!(error instanceof OAuthError)) throw error;
    this.logFailure(link, error.message);
    return { type: 'failed', ...partiesOf(link), reason: error.message };
  }

  private logFailure({ tenant_id, connector }: Link, reason: string): void {
    this.log.warn({ tenant_id, connector, reason }, 'A user could not connect');
  }
}

function partiesOf({ tenantName, connector }: Link): { tenant: string; connector: string } {
  return { tenant: tenantName, connector };
}

function problemOf(key: string): string | undefined {
  if (key === '') return 'Enter your key.';
  if (key.length > MAX_TOKEN_CHARS) return `A key has at most ${MAX_TOKEN_CHARS} characters.`;
  return /[^ -~]/.test(key)
    ? 'A key is one line of plain letters, digits and signs. Copy it again.'
    : undefined;
}

function denial({ return_url }: LoadedConnector, link: Link): ConnectStep {
  return return_url
    ? returnTo(return_url, link, { error: 'access_denied' })
    : { type: 'denied', ...partiesOf(link) };
}

/** The query does not name the user, so that the tenant's server has to take them from its own session. */
function returnTo(returnUrl: string, { connector }: Link, outcome: Record<string, string>): ConnectStep {
  const url = new URL(returnUrl);
  for (const [name, value] of Object.entries({ connector, ...outcome })) url.searchParams.set(name, value);
  return { type: 'redirect', url: url.href };
}
