import { type Author, newId } from '#contracts';
import { unnest } from '#database';
import { type JsonObject, stringifyJson } from '#json';
import type { Vault } from '../secrets/vault';
import type { TenantRows } from '../storage/transactions';
import { type DigestUser, ensureUserDigester } from './user-digest';

interface Action {
  /** The id of the operation. */
  action: string;
  /** The operator has no key. */
  author: Partial<Author>;
  /** Never a secret, a user's id, or anything that was said, sent or answered. */
  details?: Partial<JsonObject>;
}

export interface NewEntry extends Action {
  id?: string;
  at?: string;
  target: string;
  user_digest?: string;
}

interface UserAction extends Action {
  user: string | undefined;
  /** Default: the user's digest. */
  target?: string;
}

type Columns = Required<Omit<NewEntry, 'author' | 'details'> & Author> & { details: string };

const ENTRIES = unnest<Partial<Columns>>('entry', {
  id: 'uuid',
  at: 'timestamptz',
  action: 'text',
  target: 'text',
  key_id: 'uuid',
  key_name: 'text',
  actor: 'text',
  user_digest: 'text',
  details: 'text',
});

const INSERT_ENTRIES = `
  INSERT INTO audit_entries (tenant_id, id, at, action, target, key_id, key_name, actor, user_digest, details)
  SELECT $1, entry.* FROM ${ENTRIES.sql(2)} ON CONFLICT (id) DO NOTHING`;

/** Adds an entry in the transaction of the change that it records. To name a user takes the vault. */
export function recordAudit(rows: TenantRows, entry: NewEntry & { user?: never }): Promise<void>;
export function recordAudit(rows: TenantRows, entry: UserAction, vault: Vault): Promise<void>;
export async function recordAudit(
  rows: TenantRows,
  { user, ...entry }: Partial<UserAction> & Action,
  vault?: Vault,
): Promise<void> {
  const about =
    user === undefined ? {} : aboutUser(user, entry.author, await ensureUserDigester(rows, vault!));
  await insertEntries(rows, [{ ...entry, ...about, target: entry.target ?? about.user_digest ?? '' }]);
}

/** The fields of an entry that concerns a user. One who acts for themselves may be its actor, or its key's name. */
export function aboutUser(user: string, author: Partial<Author>, digest: DigestUser): Partial<NewEntry> {
  const user_digest = digest(user);
  const [actor, key_name] = [author.actor, author.key_name].map((name) =>
    name === user ? user_digest : name,
  );
  return { user_digest, author: { ...author, actor, key_name } };
}

/** One statement for any number. An id that is already in the log is skipped. */
export async function insertEntries({ manager, tenant_id }: TenantRows, entries: NewEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const now = new Date().toISOString();
  const columns = entries.map(({ id = newId(), at = now, author, details, ...entry }) => ({
    ...entry,
    ...author,
    id,
    at,
    details: details && stringifyJson(details),
  }));
  await manager.query(INSERT_ENTRIES, [tenant_id, ...ENTRIES.parameters(columns)]);
}
