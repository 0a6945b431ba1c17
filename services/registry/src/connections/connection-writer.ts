import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type ConnectionKey, newId, type UsageEntry, UserConnected } from '#contracts';
import { Database } from '#database';
import { stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import type { LoadedConnector } from '../connectors/connectors';
import { SUBSCRIBERS_FORMAT } from '../plans/tenant-context';
import { Vault } from '../secrets/vault';
import type { UserRows } from '../storage/transactions';
import {
  type ConnectionRow,
  holdConnector,
  IS_KEY,
  keyOf,
  keyParams,
  NO_USER,
  RESET_REFRESH,
  SET_TOKENS,
  tokenParams,
} from './connection-rows';
import type { IssuedTokens } from './oauth/oauth-client';

const UPSERT = `
  INSERT INTO connections
    (tenant_id, user_id, connector, digest, revision, key_id, sealed, is_renewable, expires_at, refresh_at, scopes)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
  ON CONFLICT (tenant_id, user_id, connector) DO UPDATE SET ${SET_TOKENS}, scopes = $11
  RETURNING xmax = 0 AS is_new`;
const END = `
  UPDATE connections SET revision = $5, key_id = NULL, sealed = NULL, is_renewable = false, expires_at = NULL,
    refresh_at = NULL, ${RESET_REFRESH}, updated_at = now()
  WHERE ${IS_KEY} AND revision = $4 RETURNING (SELECT subscribers FROM tenants WHERE id = $1)`;
const ADD_SHARED = `
  INSERT INTO connections (tenant_id, user_id, connector, digest, revision, is_renewable)
  SELECT tenant_id, $2, name, $4, $5, true FROM definitions
  WHERE tenant_id = $1 AND kind = 'connector' AND name = $3 FOR KEY SHARE
  ON CONFLICT (tenant_id, user_id, connector) DO UPDATE
  SET digest = $4, revision = $5, key_id = NULL, sealed = NULL, ${RESET_REFRESH}
  WHERE connections.digest <> $4`;

/** Begins and ends connections. */
@Injectable()
export class ConnectionWriter {
  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Stores the tokens, and ends the links with their consents. Gives whether the connection is new. */
  async connect(
    rows: UserRows,
    connector: LoadedConnector,
    user: string,
    tokens: IssuedTokens,
  ): Promise<boolean> {
    await holdConnector(rows, connector.name);
    const [row] = await rows.query<{ is_new: boolean }>(
      UPSERT,
      tokenParams(this.vault.keyring, connector, user, tokens),
    );
    await rows.query(`DELETE FROM connection_links WHERE ${IS_KEY}`, keyParams(keyOf(connector, user)));
    return row!.is_new;
  }

  /** Call it after the commit. The executor also asks on a timer, so nothing waits for this. */
  announce({ tenant_id, user, connector }: ConnectionKey): void {
    this.bus.hint(tenant_id, 'users');
    this.lifecycle.track(this.bus.publish(UserConnected, { tenant_id, user, connector }));
  }

  /** Makes the row that will hold a shared connector's token, or empties one of an earlier version. */
  async prepareShared(connector: LoadedConnector): Promise<void> {
    await this.database.query(ADD_SHARED, [
      ...keyParams(keyOf(connector, NO_USER)),
      connector.digest,
      newId(),
    ]);
  }

  /** Forgets the tokens and notifies the tenant, unless they have changed since the row was read. */
  async end(row: ConnectionRow, reason: 'invalid_grant' | 'expired'): Promise<void> {
    const { tenant_id, user_id: user, connector, revision } = row;
    await this.database.transaction(async ({ query }) => {
      const [ended] = await query<{ subscribers: string | null }>(END, [
        tenant_id,
        user,
        connector,
        revision,
        newId(),
      ]);
      const type = 'connection.lost';
      const subscriptions = ended?.subscribers && SUBSCRIBERS_FORMAT.read(ended.subscribers)[type];
      if (!subscriptions) return;
      const notice = { type, subscriptions, data: { user, connector, reason } } as const;
      const occurred_at = new Date().toISOString();
      const entry: UsageEntry = { id: newId(), tenant_id, user, occurred_at, amounts: {}, notice };
      await query('INSERT INTO usage_outbox (id, entry) VALUES ($1, $2)', [entry.id, stringifyJson(entry)]);
    });
    this.bus.hint(tenant_id, 'users');
  }
}
