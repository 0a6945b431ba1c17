import { Injectable } from '@nestjs/common';
import { type ConnectionKey, notFound } from '#contracts';
import { batched, Database, unnest } from '#database';
import { Connectors, isShared, type LoadedConnector } from '../connectors/connectors';
import { type ConnectionRow, NO_USER } from './connection-rows';

interface RefreshState {
  is_leased: boolean;
  /** Why the last refresh failed, until one succeeds. */
  failure: string | null;
  /** Rises with each refresh that fails. */
  failures: number;
  /** Until the next refresh may start. */
  pause_ms: number;
}

export interface FoundConnection {
  tenantRevision: number;
  connector: LoadedConnector | null;
  /** The user's, or the tenant's if the connector is shared. */
  row?: ConnectionRow & RefreshState;
}

type Result = ConnectionRow & RefreshState & { place: number; tenant_revision: number };

const KEYS = unnest<{ tenant_id: string; user_id: string; connector: string; place: number }>('k', {
  tenant_id: 'uuid',
  user_id: 'text',
  connector: 'text',
  place: 'int',
});

// Which of the two rows counts is not known before the tenant's revision is. OFFSET keeps the look-up by key.
const FIND = `
  SELECT k.place, t.revision AS tenant_revision, c.* FROM ${KEYS.sql(1)}
  JOIN tenants t ON t.id = k.tenant_id
  LEFT JOIN LATERAL (
    SELECT tenant_id, user_id, connector, digest, revision, key_id, sealed, is_renewable, expires_at, refresh_at,
      failure, failures, coalesce(lease_until > now(), false) AS is_leased,
      greatest(ceil(extract(epoch FROM retry_at - now()) * 1000), 0)::int AS pause_ms
    FROM connections
    WHERE tenant_id = k.tenant_id AND user_id = ANY (ARRAY[k.user_id, '${NO_USER}']) AND connector = k.connector
    OFFSET 0
  ) c ON true`;

/** Reads connections, and their tenants' revisions, in one statement for all who ask at one moment. */
@Injectable()
export class ConnectionReader {
  private readonly read: (key: ConnectionKey) => Promise<Result[]>;

  constructor(
    database: Database,
    private readonly connectors: Connectors,
  ) {
    this.read = batched(async (keys: ConnectionKey[]) => {
      const wanted = keys.map(({ tenant_id, user, connector }, place) => ({
        tenant_id,
        user_id: user,
        connector,
        place,
      }));
      const results = keys.map((): Result[] => []);
      for (const row of await database.query<Result>(FIND, KEYS.parameters(wanted)))
        results[row.place]!.push(row);
      return results;
    });
  }

  async find(key: ConnectionKey): Promise<FoundConnection> {
    const rows = await this.read(key);
    const tenantRevision = rows[0]?.tenant_revision;
    if (tenantRevision === undefined) throw notFound('tenant', key.tenant_id);
    const connector = await this.connectors.find(key.tenant_id, key.connector, tenantRevision);
    const user = connector && isShared(connector) ? NO_USER : key.user;
    return { tenantRevision, connector, row: rows.find((row) => row.user_id === user) };
  }
}
