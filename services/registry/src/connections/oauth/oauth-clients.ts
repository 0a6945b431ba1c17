import { Injectable } from '@nestjs/common';
import type { ServerMetadata } from 'openid-client';
import { Config } from '#config';
import { connectCallbackPath } from '#contracts';
import { Egress } from '#egress';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { isShared, type LoadedConnector } from '../../connectors/connectors';
import { PRESETS } from '../../connectors/presets';
import { Discovery, type ProtectedResource } from './discovery';
import { OAuthClient, type Origin, type Tokens } from './oauth-client';
import { OAuthError } from './oauth-error';
import { Registrations } from './registrations';

export const NO_CONNECT_URL =
  'The operator must first set TOOLBUS_PUBLIC_URL to the address at which users reach Toolbus';

/** Finds the server and the client of a connector. */
@Injectable()
export class OAuthClients {
  constructor(
    private readonly discovery: Discovery,
    private readonly registrations: Registrations,
    private readonly egress: Egress,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** @param known The origin of the tokens, or of the consent, that the client is for. */
  async clientOf(connector: LoadedConnector, known?: Origin): Promise<OAuthClient> {
    const { client_id, client_secret, client_auth, missingSecret } = connector;
    if (missingSecret)
      throw new OAuthError(`The connector needs the secret "${missingSecret}", which is not set`);
    const { issuer, resource, scopes }: Partial<ProtectedResource> =
      known ?? (await this.resourceOf(connector));
    const server = await this.serverOf(connector, issuer);
    const redirectUri = this.redirectUriOf(connector);
    const client = client_id
      ? { client_id, client_secret, client_auth }
      : (known?.client ?? (await this.register(connector, server as ServerMetadata, redirectUri)));
    const preset = connector.preset && PRESETS[connector.preset];
    const offline =
      connector.resource && scopes?.length && server.scopes_supported?.includes('offline_access');
    const added = isShared(connector)
      ? []
      : (preset?.scopes ?? (offline && !connector.scopes ? ['offline_access'] : []));
    return new OAuthClient(this.egress, {
      server,
      client,
      scopes: [...new Set([...(connector.scopes ?? scopes ?? []), ...added])],
      authorizationParams: connector.authorization_params ?? {},
      redirectUri,
      preset,
      origin: resource ? { issuer, resource, client: client_id ? undefined : client } : undefined,
    });
  }

  /** Call it with a token request's error, so that a registered client which the server has dropped is replaced. */
  async noteRefusal(
    connector: LoadedConnector,
    origin: Origin | undefined,
    error: OAuthError,
  ): Promise<void> {
    if (error.code === 'invalid_client' && origin?.client)
      await this.registrations.forget(connector, origin.client);
  }

  /** Tells the service, if it can. It never rejects, and shutdown waits for it. */
  revoke(connector: LoadedConnector, tokens: Tokens): Promise<void> {
    if (connector.type === 'key') return Promise.resolve();
    const revoking = this.clientOf(connector, tokens.origin)
      .then((client) => client.revoke(tokens))
      .catch((error: Error) => {
        const fields = { tenant_id: connector.tenant_id, connector: connector.name, reason: error.message };
        this.log.warn(fields, 'Tokens were forgotten but not revoked');
      });
    this.lifecycle.track(revoking);
    return revoking;
  }

  private async resourceOf(connector: LoadedConnector): Promise<Partial<ProtectedResource>> {
    const { tenant_id, resource, issuer, token_url, preset } = connector;
    return resource && !(issuer ?? token_url ?? preset)
      ? this.discovery.resource(tenant_id, resource)
      : { issuer, resource };
  }

  private async serverOf(
    connector: LoadedConnector,
    issuer: string | undefined,
  ): Promise<Partial<ServerMetadata>> {
    const { tenant_id, preset, client_id = '', authorization_url, token_url, revocation_url } = connector;
    const usual = preset ? PRESETS[preset].server(client_id) : {};
    // With a token URL of its own it is another server, whose tokens the preset's must not be sent.
    const base: Partial<ServerMetadata> = token_url
      ? { issuer, token_endpoint: token_url, authorization_endpoint: usual.authorization_endpoint }
      : issuer
        ? await this.discovery.server(tenant_id, issuer)
        : usual;
    return {
      ...base,
      authorization_endpoint: authorization_url ?? base.authorization_endpoint,
      revocation_endpoint: revocation_url ?? base.revocation_endpoint,
    };
  }

  private redirectUriOf(connector: LoadedConnector): string | undefined {
    const base = isShared(connector) ? undefined : this.config.connectUrl;
    return base && base + connectCallbackPath(connector.tenant_id, connector.name);
  }

  private register(
    connector: LoadedConnector,
    server: ServerMetadata,
    redirectUri: string | undefined,
  ): ReturnType<Registrations['ensure']> {
    if (!redirectUri && !isShared(connector)) throw new OAuthError(NO_CONNECT_URL);
    return this.registrations.ensure(connector, { server, redirectUri });
  }
}
