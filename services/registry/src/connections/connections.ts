import { Injectable } from '@nestjs/common';
import { authorOf, ConfirmConnection, ConnectorName, DeleteConnection, invalidField } from '#contracts';
import { maySeeWorkOf, SaveConnection, ToolbusError } from '#contracts';
import type {
  Caller,
  Connection,
  CreateConnectionLink,
  ListConnections,
  PayloadOf,
  ReplyOf,
} from '#contracts';
import { Database, type Queryable } from '#database';
import { resultWithin } from '#runtime';
import { recordAudit } from '../audit/record-audit';
import { Connectors, isShared, type LoadedConnector } from '../connectors/connectors';
import { checkHeaderValue } from '../definitions/field-checks';
import { Vault } from '../secrets/vault';
import { readPage } from '../storage/paging';
import { type ConnectionRow, IS_KEY, isConnected, keyOf, keyParams, openTokens } from './connection-rows';
import { withUserLock } from './connection-rows';
import { ConnectionWriter } from './connection-writer';
import { ConsentStore } from './consent-store';
import { forgetDelivery, isFirstDelivery } from '../storage/deliveries';
import type { UserRows } from '../storage/transactions';
import { Links } from './links';
import { OAuthClients } from './oauth/oauth-clients';

const REVOCATION_WAIT_MS = 3000;

type ListedRow = ConnectionRow & { scopes: string[] | null; created_at: Date; updated_at: Date };

interface Request {
  caller: Caller;
  params: { id: string; name: string };
}

const LISTED = `tenant_id, user_id, connector, digest, key_id, is_renewable, scopes, expires_at, refresh_at, created_at, updated_at`;

/** What a tenant's server does with its users' connections. */
@Injectable()
export class Connections {
  constructor(
    private readonly database: Database,
    private readonly connectors: Connectors,
    private readonly writer: ConnectionWriter,
    private readonly links: Links,
    private readonly consents: ConsentStore,
    private readonly clients: OAuthClients,
    private readonly vault: Vault,
  ) {}

  async list({
    caller,
    params,
    query,
  }: PayloadOf<typeof ListConnections>): Promise<ReplyOf<typeof ListConnections>> {
    checkUser(caller, params.id);
    const { tenant_id } = caller;
    const body = await readPage(query, {
      position: ConnectorName,
      positionOf: ({ name }: Connection) => name,
      fetch: async (after = '', take) => {
        const rows = await this.database.query<ListedRow>(
          `SELECT ${LISTED} FROM connections WHERE tenant_id = $1 AND user_id = $2 AND connector > $3 ORDER BY connector LIMIT $4`,
          [tenant_id, params.id, after, take],
        );
        return Promise.all(
          rows.map(async (row) => connectionOf(row, await this.connectors.find(tenant_id, row.connector))),
        );
      },
    });
    return { body };
  }

  async save(request: PayloadOf<typeof SaveConnection>): Promise<ReplyOf<typeof SaveConnection>> {
    const { access_token, refresh_token, expires_in } = request.body;
    const connector = await this.connectorForUsers(request);
    checkHeaderValue(access_token, 'access_token');
    if (connector.type === 'key' && refresh_token !== undefined)
      throw invalidField('refresh_token', 'has no use with a connector of the type "key"; leave it out');
    const askedAt = Date.now();
    const expiresAt = expires_in === undefined ? undefined : askedAt + expires_in * 1000;
    const key = keyOf(connector, request.params.id);
    const reply = await withUserLock(this.database, key, async (rows) => {
      let isNew = false;
      if (await isFirstDelivery(rows, request)) {
        isNew = await this.writer.connect(rows, connector, key.user, {
          access_token,
          refresh_token,
          askedAt,
          expiresAt,
        });
        await this.audit(rows, SaveConnection.id, request);
      }
      return { status: isNew ? 201 : 200, body: await read(rows, connector, key.user) };
    });
    this.writer.announce(key);
    return reply;
  }

  async link(request: PayloadOf<typeof CreateConnectionLink>): Promise<ReplyOf<typeof CreateConnectionLink>> {
    const connector = await this.connectorForUsers(request);
    return { body: await this.links.link(keyOf(connector, request.params.id)) };
  }

  async confirm(request: PayloadOf<typeof ConfirmConnection>): Promise<ReplyOf<typeof ConfirmConnection>> {
    const connector = await this.connectorForUsers(request);
    const key = keyOf(connector, request.params.id);
    const body = await withUserLock(this.database, key, async (rows) => {
      if (await isFirstDelivery(rows, request)) {
        const consent = await this.consents.take(rows, connector, 'unconfirmed', request.body.confirmation);
        if (!consent)
          throw new ToolbusError(
            'not_found',
            'This confirmation is unknown, used or expired. The user must open their link again.',
          );
        if (consent.user !== key.user) {
          await forgetDelivery(rows, request);
          // Returning commits the deletion of its tokens, which throwing would undo.
          return undefined;
        }
        await this.writer.connect(rows, connector, key.user, consent.content);
        await this.audit(rows, ConfirmConnection.id, request);
      }
      return read(rows, connector, key.user);
    });
    if (!body)
      throw new ToolbusError(
        'forbidden',
        "This consent was given at another user's link. Its tokens have been discarded.",
      );
    this.writer.announce(key);
    return { body };
  }

  async delete(request: PayloadOf<typeof DeleteConnection>): Promise<ReplyOf<typeof DeleteConnection>> {
    checkUser(request.caller, request.params.id);
    const connector = await this.connectors.get(request.caller.tenant_id, request.params.name);
    const key = keyOf(connector, request.params.id);
    const deleted = await withUserLock(this.database, key, async (rows) => {
      if (!(await isFirstDelivery(rows, request))) return undefined;
      const [row] = await rows.query<ConnectionRow>(
        `DELETE FROM connections WHERE ${IS_KEY} RETURNING *`,
        keyParams(key),
      );
      if (!row) throw noConnection(connector);
      await this.audit(rows, DeleteConnection.id, request);
      return row;
    });
    const tokens = openTokens(this.vault.keyring, deleted, connector);
    if (tokens) await resultWithin(REVOCATION_WAIT_MS, this.clients.revoke(connector, tokens));
    return { body: {} };
  }

  private async connectorForUsers({ caller, params }: Request): Promise<LoadedConnector> {
    checkUser(caller, params.id);
    const connector = await this.connectors.get(caller.tenant_id, params.name);
    if (!isShared(connector)) return connector;
    const detail = `The connector "${params.name}" uses client credentials. It has one token for the tenant, and none for a user.`;
    throw new ToolbusError('conflict', detail);
  }

  private audit(rows: UserRows, action: string, { caller, params }: Request): Promise<void> {
    return recordAudit(
      rows,
      { action, target: params.name, author: authorOf(caller), user: params.id },
      this.vault,
    );
  }
}

function checkUser(caller: Caller, user: string): void {
  if (!maySeeWorkOf(caller, user))
    throw new ToolbusError('forbidden', 'This key acts for one user, and cannot name another.');
}

function noConnection({ name }: LoadedConnector): ToolbusError {
  return new ToolbusError('not_found', `This user has no connection "${name}".`);
}

async function read(rows: Queryable, connector: LoadedConnector, user: string): Promise<Connection> {
  const [row] = await rows.query<ListedRow>(
    `SELECT ${LISTED} FROM connections WHERE ${IS_KEY}`,
    keyParams(keyOf(connector, user)),
  );
  if (!row) throw noConnection(connector);
  return connectionOf(row, connector);
}

function connectionOf(row: ListedRow, connector: LoadedConnector | null): Connection {
  return {
    name: row.connector,
    user: row.user_id,
    status: connector && isConnected(row, connector) ? 'connected' : 'needs_consent',
    scopes: row.scopes ?? undefined,
    expires_at: row.expires_at?.toISOString(),
    created_at: row.created_at.toISOString(),
    updated_at: row.updated_at.toISOString(),
  };
}
