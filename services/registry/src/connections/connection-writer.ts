import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type ConnectionKey, UserConnected } from '#contracts';
import { Lifecycle } from '#runtime';
import type { LoadedConnector } from '../connectors/connectors';
import { Vault } from '../secrets/vault';
import {
  holdConnector,
  IS_KEY,
  keyOf,
  keyParams,
  SET_TOKENS,
  tokenParams,
  type UserRows,
} from './connection-rows';
import type { IssuedTokens } from './oauth/oauth-client';

const UPSERT = `
  INSERT INTO connections
    (tenant_id, user_id, connector, digest, revision, key_id, sealed, is_renewable, expires_at, refresh_at, scopes)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
  ON CONFLICT (tenant_id, user_id, connector) DO UPDATE SET ${SET_TOKENS}, scopes = $11
  RETURNING xmax = 0 AS is_new`;

/** The last step of every way to connect. */
@Injectable()
export class ConnectionWriter {
  constructor(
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
    this.lifecycle.track(this.bus.publish(UserConnected, { tenant_id, user, connector }));
  }
}
