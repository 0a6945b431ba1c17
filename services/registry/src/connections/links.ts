import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { type ConnectionKey, connectLinkPath, ToolbusError } from '#contracts';
import { Database, type Queryable } from '#database';
import { parseStoredJson } from '#json';
import type { Sealed } from '../secrets/keyring';
import { SEALED } from '../secrets/sealed-tables';
import { Vault } from '../secrets/vault';
import type { UserRows } from '../storage/transactions';
import { holdConnector, IS_KEY, keyParams, withUserLock } from './connection-rows';
import { NO_CONNECT_URL } from './oauth/oauth-clients';

/** A link is given again while it would outlast a call's wait of 24 hours. So a connection has six at most. */
const LIFETIME = "interval '31 hours'";
const LEAST_LEFT = "interval '25 hours'";

interface NewLink {
  url: string;
  expires_at: string;
}

export interface Link extends ConnectionKey {
  sha256: string;
  tenantName: string;
}

type LinkRow = Sealed & { tenant_id: string; user_id: string; connector: string; expires_at: Date };

const FIND_FRESH = `SELECT * FROM connection_links WHERE ${IS_KEY} AND expires_at > now() + ${LEAST_LEFT} LIMIT 1`;
const ADD = `
  INSERT INTO connection_links (tenant_id, user_id, connector, sha256, key_id, sealed, expires_at)
  VALUES ($1, $2, $3, $4, $5, $6, now() + ${LIFETIME}) RETURNING *`;
const FIND = `
  SELECT l.sha256, l.tenant_id, l.user_id AS "user", l.connector, t.name AS "tenantName"
  FROM connection_links l JOIN tenants t ON t.id = l.tenant_id WHERE l.sha256 = $1 AND l.expires_at > now()`;

/** For a link, a state or a confirmation. Each is looked up by its `digestOfToken`. */
export function newToken(): string {
  return randomBytes(32).toString('base64url');
}

export function digestOfToken(token: string): string {
  return hash('sha256', token);
}

/** The links at which users connect. */
@Injectable()
export class Links {
  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    private readonly config: Config,
  ) {}

  get canBeMade(): boolean {
    return this.config.connectUrl !== undefined;
  }

  async link(key: ConnectionKey): Promise<NewLink> {
    if (!this.canBeMade) throw new ToolbusError('conflict', `${NO_CONNECT_URL}.`);
    return withUserLock(this.database, key, (rows) => this.ensure(rows, key));
  }

  /** Gives nothing if the connection no longer has that revision, so that no link outlives a user's connecting. */
  async linkWhileUnchanged(key: ConnectionKey, revision: string | undefined): Promise<NewLink | undefined> {
    return (
      (await this.findFresh(this.database, key)) ??
      withUserLock(this.database, key, async (rows) => {
        const [row] = await rows.query<{ revision: string }>(
          `SELECT revision FROM connections WHERE ${IS_KEY}`,
          keyParams(key),
        );
        return row?.revision === revision ? this.ensure(rows, key) : undefined;
      })
    );
  }

  async find(sha256: string, source: Queryable = this.database): Promise<Link | undefined> {
    const [link] = await source.query<Link>(FIND, [sha256]);
    return link && { ...link, tenantName: parseStoredJson<string>(link.tenantName) };
  }

  private async ensure(rows: UserRows, key: ConnectionKey): Promise<NewLink> {
    const fresh = await this.findFresh(rows, key);
    if (fresh) return fresh;
    await holdConnector(rows, key.connector);
    const token = newToken();
    const { key_id, sealed } = SEALED.links.seal(this.vault.keyring, { ...key, user_id: key.user }, token);
    const [row] = await rows.query<LinkRow>(ADD, [...keyParams(key), digestOfToken(token), key_id, sealed]);
    return this.linkOf(row!);
  }

  private async findFresh(source: Queryable, key: ConnectionKey): Promise<NewLink | undefined> {
    const [row] = await source.query<LinkRow>(FIND_FRESH, keyParams(key));
    return row && this.linkOf(row);
  }

  private linkOf(row: LinkRow): NewLink {
    const token = SEALED.links.open(this.vault.keyring, row);
    return { url: this.config.connectUrl + connectLinkPath(token), expires_at: row.expires_at.toISOString() };
  }
}
