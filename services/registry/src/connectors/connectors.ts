import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { notFound } from '#contracts';
import { secretNamesIn } from '#placeholders';
import { Versions } from '../definitions/versions';
import { RevisionCache } from '../resolving/revision-cache';
import { Vault } from '../secrets/vault';
import type { TenantRows } from '../storage/transactions';
import type { ConnectorBody } from './normalise-connector';

/** A connector's newest version, with the real value in `client_secret`. */
export interface LoadedConnector extends ConnectorBody {
  tenant_id: string;
  name: string;
  /** Of the server and the client. Tokens are used only while it is the one that they were stored with. */
  digest: string;
  /** The name of the secret for `client_secret`, if that is not set, as after the import of a bundle. */
  missingSecret?: string;
}

/** Whether it has one token for the whole tenant. */
export function isShared({ grant }: ConnectorBody): boolean {
  return grant === 'client_credentials';
}

@Injectable()
export class Connectors {
  constructor(
    private readonly cache: RevisionCache,
    private readonly vault: Vault,
  ) {}

  /** @param revision The tenant's, if it has just been read. */
  find(tenantId: string, name: string, revision?: number): Promise<LoadedConnector | null> {
    return this.cache.get(tenantId, ['connector', name], (rows) => this.load(rows, name), revision);
  }

  async get(tenantId: string, name: string): Promise<LoadedConnector> {
    const connector = await this.find(tenantId, name);
    if (!connector) throw notFound('connector', name);
    return connector;
  }

  private async load(rows: TenantRows, name: string): Promise<LoadedConnector | null> {
    const newest = await new Versions<ConnectorBody>(rows, 'connector').current(name);
    if (!newest) return null;
    const connector = { ...newest.body, tenant_id: rows.tenant_id, name, digest: digestOf(newest.body) };
    const [secret] = secretNamesIn(connector.client_secret ?? '');
    if (secret === undefined) return connector;
    const client_secret = (await this.vault.read(rows, [secret])).get(secret);
    return { ...connector, client_secret, missingSecret: client_secret === undefined ? secret : undefined };
  }
}

function digestOf(connector: ConnectorBody): string {
  const { type, preset, issuer, resource, token_url, revocation_url, client_id, grant, scopes } = connector;
  const [revoker, server] = [revocation_url, token_url ?? issuer].map((url) => url && new URL(url).origin);
  const parts = [type, preset, issuer, resource, token_url, client_id, grant];
  return hash(
    'sha256',
    JSON.stringify([...parts, revoker === server ? null : revoker, isShared(connector) ? scopes : null]),
    'base64url',
  );
}
