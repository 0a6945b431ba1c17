import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { ServerMetadata } from 'openid-client';
import { Database } from '#database';
import { Egress } from '#egress';
import { isShared, type LoadedConnector } from '../../connectors/connectors';
import type { ClientCredentials } from '../../connectors/presets';
import type { Sealed } from '../../secrets/keyring';
import { SEALED } from '../../secrets/sealed-tables';
import { Vault } from '../../secrets/vault';
import { errorCodeIn, OAuthError } from './oauth-error';
import { askService, fieldsOf, isSuccess, textIn } from './service-requests';

/** Longer than the request may take. */
const LEASE_MS = 15_000;
const POLL_MS = 100;
/** A client whose secret ends sooner is not given to a new connection. */
const LEAST_LIFETIME = "interval '1 hour'";
const LAST_SECOND = 2 ** 33;

export interface RegisteredClient extends ClientCredentials {
  client_auth?: LoadedConnector['client_auth'];
}

interface ClientWish {
  server: ServerMetadata;
  redirectUri?: string;
}

const FIND = `
  SELECT key_id, sealed FROM client_registrations
  WHERE tenant_id = $1 AND connector = $2 AND digest = $3 AND sealed IS NOT NULL AND (expires_at IS NULL OR expires_at > now())`;
const CLAIM = `
  INSERT INTO client_registrations AS r (tenant_id, connector, digest, lease_until)
  SELECT tenant_id, name, $3, now() + interval '${LEASE_MS} ms' FROM definitions
  WHERE tenant_id = $1 AND kind = 'connector' AND name = $2 FOR KEY SHARE
  ON CONFLICT (tenant_id, connector) DO UPDATE
  SET digest = $3, lease_until = excluded.lease_until, client_id = NULL, key_id = NULL, sealed = NULL
  WHERE (r.lease_until IS NULL OR r.lease_until < now()) AND (r.sealed IS NULL OR r.digest <> $3 OR r.expires_at <= now())
  RETURNING 1`;
const STORE = `
  UPDATE client_registrations
  SET client_id = $4, key_id = $5, sealed = $6, expires_at = to_timestamp($7) - ${LEAST_LIFETIME}, lease_until = NULL
  WHERE tenant_id = $1 AND connector = $2 AND digest = $3`;
const RELEASE =
  'DELETE FROM client_registrations WHERE tenant_id = $1 AND connector = $2 AND digest = $3 AND sealed IS NULL';

/** Registers a client for a connector that names none (RFC 7591), once for all users and replicas. */
@Injectable()
export class Registrations {
  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    private readonly egress: Egress,
  ) {}

  async ensure(connector: LoadedConnector, wish: ClientWish): Promise<RegisteredClient> {
    const { keyring } = this.vault;
    const parts = [connector.digest, wish.server.issuer, wish.redirectUri];
    const row = {
      tenant_id: connector.tenant_id,
      connector: connector.name,
      digest: hash('sha256', JSON.stringify(parts)),
    };
    const key = [row.tenant_id, row.connector, row.digest];
    for (const deadline = Date.now() + LEASE_MS + 10 * POLL_MS; ; await sleep(POLL_MS)) {
      const [found] = await this.database.query<Sealed>(FIND, key);
      if (found)
        return JSON.parse(SEALED.registrations.open(keyring, { ...row, ...found })) as RegisteredClient;
      if ((await this.database.query(CLAIM, key)).length > 0) break;
      if (Date.now() > deadline) throw new OAuthError('A client is still being registered at the service');
    }
    try {
      const { client, expiresAt } = await this.register(connector, wish);
      const { key_id, sealed } = SEALED.registrations.seal(keyring, row, JSON.stringify(client));
      await this.database.query(STORE, [...key, client.client_id, key_id, sealed, expiresAt]);
      return client;
    } catch (error) {
      await this.database.query(RELEASE, key);
      throw error;
    }
  }

  /** For a client that the server no longer knows. The next consent registers another. */
  async forget({ tenant_id, name }: LoadedConnector, { client_id }: RegisteredClient): Promise<void> {
    await this.database.query(
      'DELETE FROM client_registrations WHERE tenant_id = $1 AND connector = $2 AND client_id = $3',
      [tenant_id, name, client_id],
    );
  }

  private async register(
    connector: LoadedConnector,
    wish: ClientWish,
  ): Promise<{ client: RegisteredClient; expiresAt?: number }> {
    const url = wish.server.registration_endpoint;
    if (!url)
      throw new OAuthError('The service does not register clients, so the connector needs a client_id');
    const asked = clientMetadataOf(connector, wish);
    const headers = { accept: 'application/json', 'content-type': 'application/json' };
    const reply = await askService(this.egress, {
      url,
      method: 'POST',
      headers,
      body: JSON.stringify(asked),
    });
    const fields = fieldsOf(reply);
    const client_id = textIn(fields.client_id);
    if (!isSuccess(reply) || !client_id || /[^ -~]/.test(client_id)) {
      const code = errorCodeIn(fields.error) ?? 'no client';
      throw new OAuthError(`The registration endpoint answered ${reply.status} with ${code}`);
    }
    const method = fields.token_endpoint_auth_method ?? asked.token_endpoint_auth_method;
    const client_secret = method === 'none' ? undefined : textIn(fields.client_secret);
    const expiresAt = Number(fields.client_secret_expires_at);
    return {
      client: { client_id, client_secret, client_auth: method === 'client_secret_basic' ? 'basic' : 'post' },
      expiresAt: client_secret && expiresAt > 0 && expiresAt < LAST_SECOND ? expiresAt : undefined,
    };
  }
}

function clientMetadataOf(
  connector: LoadedConnector,
  { server, redirectUri }: ClientWish,
): Record<string, unknown> {
  const supported = server.token_endpoint_auth_methods_supported ?? ['client_secret_basic'];
  // A public client has no secret that could expire and end its connections. PKCE protects its codes.
  const preferred = [...(isShared(connector) ? [] : ['none']), 'client_secret_post', 'client_secret_basic'];
  const refreshes = server.grant_types_supported?.includes('refresh_token') ?? true;
  const grants = isShared(connector)
    ? { grant_types: ['client_credentials'], response_types: [] }
    : {
        grant_types: ['authorization_code', ...(refreshes ? ['refresh_token'] : [])],
        response_types: ['code'],
      };
  return {
    client_name: 'Toolbus',
    application_type: 'web',
    ...grants,
    redirect_uris: redirectUri ? [redirectUri] : [],
    token_endpoint_auth_method: preferred.find((method) => supported.includes(method)),
  };
}
