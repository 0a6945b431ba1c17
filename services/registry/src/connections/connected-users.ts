import { Injectable } from '@nestjs/common';
import { Database, type Queryable, deleteBatchSql } from '#database';
import { resultWithin } from '#runtime';
import { Connectors } from '../connectors/connectors';
import { Vault } from '../secrets/vault';
import { NO_USER, openTokens, type SealedTokens, withUserLock } from './connection-rows';
import { OAuthClients } from './oauth/oauth-clients';

const BATCH_ROWS = 2000;
const REVOCATION_WAIT_MS = 1000;
/** Consents go with their links. */
const TENANT_TABLES = ['connection_links', 'connections', 'client_registrations'];

interface UserPage {
  tenant_id: string;
  prefix?: string;
  after?: string;
  limit: number;
}

/** The next ids of those who have a connection, in the order of their UTF-8 bytes. */
export async function listConnectedUsers(source: Queryable, page: UserPage): Promise<string[]> {
  const { tenant_id, prefix = '', after = NO_USER, limit } = page;
  const rows = await source.query<{ user_id: string }>(
    `SELECT DISTINCT user_id FROM connections
     WHERE tenant_id = $1 AND user_id > $2 AND user_id BETWEEN $3 AND $3 || repeat(chr(1114111), 200)
     ORDER BY user_id LIMIT $4`,
    [tenant_id, after, prefix, limit],
  );
  return rows.map((row) => row.user_id);
}

@Injectable()
export class ConnectedUsers {
  constructor(
    private readonly database: Database,
    private readonly connectors: Connectors,
    private readonly clients: OAuthClients,
    private readonly vault: Vault,
  ) {}

  /**
   * Erases a user's connections, links and consents, or a share of the whole tenant's. Gives whether none is left.
   * Only a user's tokens are revoked, since a tenant may have millions.
   */
  async eraseConnections({ tenant_id, user }: { tenant_id: string; user?: string }): Promise<boolean> {
    if (user === undefined) return this.eraseOfTenant(tenant_id);
    const erased = await withUserLock(this.database, { tenant_id, user }, async ({ query }) => {
      const owned = 'WHERE tenant_id = $1 AND user_id = $2';
      await query(`DELETE FROM connection_links ${owned}`, [tenant_id, user]);
      return query<SealedTokens>(`DELETE FROM connections ${owned} RETURNING *`, [tenant_id, user]);
    });
    await resultWithin(REVOCATION_WAIT_MS, Promise.allSettled(erased.map((row) => this.revoke(row))));
    return true;
  }

  private async revoke(row: SealedTokens): Promise<void> {
    const connector = await this.connectors.get(row.tenant_id, row.connector);
    const tokens = openTokens(this.vault.keyring, row, connector);
    if (tokens) await this.clients.revoke(connector, tokens);
  }

  private async eraseOfTenant(tenantId: string): Promise<boolean> {
    for (const table of TENANT_TABLES) {
      await this.database.query(deleteBatchSql(table, 'tenant_id = $1', BATCH_ROWS), [tenantId]);
      const left = await this.database.query(`SELECT FROM ${table} WHERE tenant_id = $1 LIMIT 1`, [tenantId]);
      if (left.length > 0) return false;
    }
    return true;
  }
}
