import { type ConnectionKey, newId, notFound } from '#contracts';
import type { Database } from '#database';
import type { LoadedConnector } from '../connectors/connectors';
import type { Keyring } from '../secrets/keyring';
import { SEALED } from '../secrets/sealed-tables';
import type { UserRows } from '../storage/transactions';
import type { IssuedTokens, Tokens } from './oauth/oauth-client';

/** Stands for the user of a token that the whole tenant shares. No user has this id. */
export const NO_USER = '';

const REFRESH_MARGIN_MS = 60_000;

export interface SealedTokens {
  tenant_id: string;
  user_id: string;
  connector: string;
  /** The connector's, when the tokens were stored. */
  digest: string;
  /** Both are null once the service has ended the connection. */
  key_id: string | null;
  sealed: Buffer | null;
}

export interface ConnectionRow extends SealedTokens {
  /** Changes with the tokens. Whoever read another may not write. */
  revision: string;
  /** Whether a new token can be had without the user. */
  is_renewable: boolean;
  expires_at: Date | null;
  /** From then on the token is not used without an attempt to refresh it. */
  refresh_at: Date | null;
}

/** For `$1`, `$2` and `$3`, which `keyParams` gives. */
export const IS_KEY = 'tenant_id = $1 AND user_id = $2 AND connector = $3';

export function keyParams({ tenant_id, user, connector }: ConnectionKey): string[] {
  return [tenant_id, user, connector];
}

export function keyOf({ tenant_id, name }: LoadedConnector, user: string): ConnectionKey {
  return { tenant_id, user, connector: name };
}

export function hasPassed(time: Date | null): boolean {
  return time !== null && time.getTime() <= Date.now();
}

/** Whether a call could get a token without asking the user. */
export function isConnected(row: ConnectionRow, connector: LoadedConnector): boolean {
  return (
    row.key_id !== null && row.digest === connector.digest && (row.is_renewable || !hasPassed(row.refresh_at))
  );
}

/** Gives nothing for tokens that were stored for another server or client. */
export function openTokens(
  keyring: Keyring,
  row: SealedTokens | undefined,
  connector: LoadedConnector,
): Tokens | undefined {
  if (!row?.key_id || !row.sealed || row.digest !== connector.digest) return undefined;
  return JSON.parse(
    SEALED.connections.open(keyring, { ...row, key_id: row.key_id, sealed: row.sealed }),
  ) as Tokens;
}

/** Ends a row's refresh, and forgets how the last one failed. */
export const RESET_REFRESH =
  'lease_id = NULL, lease_until = NULL, is_lease_contested = false, failure = NULL, retry_at = NULL';

/** Sets a row's tokens from the parameters that `tokenParams` gives, and ends any refresh of the ones before. */
export const SET_TOKENS = `
  digest = $4, revision = $5, key_id = $6, sealed = $7, is_renewable = $8, expires_at = $9, refresh_at = $10,
  ${RESET_REFRESH}, updated_at = now()`;

/**
 * `$1` to `$11`, of which the last is the scopes.
 * @param restMs For this long the token is not refreshed, however soon it expires.
 */
export function tokenParams(
  keyring: Keyring,
  connector: LoadedConnector,
  user: string,
  { scopes, expiresAt, askedAt, ...tokens }: IssuedTokens,
  restMs = 0,
): unknown[] {
  const { tenant_id, name, digest } = connector;
  const row = { tenant_id, user_id: user, connector: name, digest };
  const { key_id, sealed } = SEALED.connections.seal(keyring, row, JSON.stringify(tokens));
  const isRenewable = user === NO_USER || tokens.refresh_token !== undefined;
  const stored = [tenant_id, user, name, digest, newId(), key_id, sealed, isRenewable];
  if (expiresAt === undefined) return [...stored, null, null, scopes];
  const marginMs = isRenewable ? Math.min(REFRESH_MARGIN_MS, (expiresAt - askedAt) / 4) : 0;
  const refreshAt = Math.max(expiresAt - marginMs, restMs ? Date.now() + restMs : 0);
  return [...stored, new Date(expiresAt), new Date(refreshAt), scopes];
}

/** Puts the changes to one user's connections and links in one order, without the tenant's lock. */
export function withUserLock<T>(
  database: Database,
  { tenant_id, user }: Pick<ConnectionKey, 'tenant_id' | 'user'>,
  work: (rows: UserRows) => Promise<T>,
): Promise<T> {
  return database.transaction(async ({ query, manager }) => {
    await query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [
      `connections:${tenant_id}:${user}`,
    ]);
    return work({ query, manager, tenant_id });
  });
}

/** Keeps the connector from being deleted until the transaction ends. */
export async function holdConnector({ query, tenant_id }: UserRows, name: string): Promise<void> {
  const held = await query(
    "SELECT FROM definitions WHERE tenant_id = $1 AND kind = 'connector' AND name = $2 FOR KEY SHARE",
    [tenant_id, name],
  );
  if (held.length === 0) throw notFound('connector', name);
}
