import { Injectable } from '@nestjs/common';
import { type FileAccess, notFound } from '#contracts';
import type { Queryable } from '#database';
import { FileDatabase } from './file-database';
import {
  type FileKey,
  type FileRow,
  findFiles,
  IS_GIVEN_FILE,
  keyParameters,
  removeFiles,
} from './file-rows';

export interface Holder {
  id: string;
  /** A conversation whose row is locked by this transaction, and which will therefore see the hold when it goes. */
  isPresent: boolean;
}

export interface HoldKey {
  tenant_id: string;
  holder_id: string;
  file_id: string;
}

/** By then a request that made a hold has committed its conversation or call, or never will. */
export const COMMIT_GRACE = `interval '10 minutes'`;

/** A condition on `files` and a `holder_id`. A test may use a file that its case names, but has no say in its lifetime. */
const HOLD_COUNTS = `(files.is_test OR NOT EXISTS (
  SELECT FROM conversations WHERE conversations.id = holder_id AND suite_run_id IS NOT NULL))`;

/** A condition on `files`. */
export const IS_HELD = `EXISTS (
  SELECT FROM file_holds WHERE file_holds.tenant_id = files.tenant_id AND file_id = files.id AND ${HOLD_COUNTS})`;

/** Throws `not_found` for a conversation that has been deleted, and keeps one that exists from being deleted. */
export async function lockHolder(transaction: Queryable, tenantId: string, id: string): Promise<Holder> {
  const [conversation] = await transaction.query<{ deleted: boolean }>(
    'SELECT deleted FROM conversations WHERE id = $1 AND tenant_id = $2 FOR SHARE',
    [id, tenantId],
  );
  if (conversation?.deleted) throw notFound('conversation', id);
  return { id, isPresent: conversation !== undefined };
}

/** The transaction has locked the files. */
export async function addHolds(transaction: Queryable, holder: Holder, files: FileKey[]): Promise<void> {
  await transaction.query(
    `INSERT INTO file_holds (tenant_id, file_id, holder_id, check_at)
     SELECT *, $3::uuid, CASE WHEN NOT $4 THEN now() + ${COMMIT_GRACE} END FROM unnest($1::uuid[], $2::uuid[])
     ON CONFLICT (holder_id, tenant_id, file_id) DO UPDATE SET check_at = excluded.check_at`,
    [...keyParameters(files), holder.id, holder.isPresent],
  );
  if (!holder.isPresent) return;
  const holds = files.map(({ tenant_id, id }) => ({ tenant_id, file_id: id, holder_id: holder.id }));
  await tieToHolders(transaction, holds);
}

/** From now on the held files do not expire by themselves, and go with their last holder. */
export async function tieToHolders(transaction: Queryable, holds: HoldKey[]): Promise<void> {
  await transaction.query(
    `UPDATE files SET unheld_since = NULL
     FROM unnest($1::uuid[], $2::uuid[], $3::uuid[]) AS given (tenant_id, file_id, holder_id)
     WHERE (files.tenant_id, id) = (given.tenant_id, file_id) AND unheld_since IS NOT NULL AND ${HOLD_COUNTS}`,
    [...keyParameters(fileKeysOf(holds)), holds.map(({ holder_id }) => holder_id)],
  );
}

function fileKeysOf(holds: HoldKey[]): FileKey[] {
  return holds.map(({ tenant_id, file_id }) => ({ tenant_id, id: file_id }));
}

/** Every change of a file's holds is made under this lock, so two holders that go at once cannot both leave it. */
export function lockFilesOf(transaction: Queryable, holds: HoldKey[]): Promise<FileKey[]> {
  return transaction.query<FileKey>(
    `SELECT tenant_id, id FROM files WHERE ${IS_GIVEN_FILE} ORDER BY tenant_id, id FOR UPDATE`,
    keyParameters(fileKeysOf(holds)),
  );
}

/** Of those that are tied to their holders. The transaction has locked the files. */
export async function removeUnheldFiles(transaction: Queryable, files: FileKey[]): Promise<void> {
  const unheld = await transaction.query<FileKey>(
    `SELECT tenant_id, id FROM files WHERE ${IS_GIVEN_FILE} AND unheld_since IS NULL AND NOT ${IS_HELD}`,
    keyParameters(files),
  );
  await removeFiles(transaction, unheld);
}

const UUID = '[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}';
const HELD = 'SELECT file_id FROM file_holds WHERE holder_id = $1 AND tenant_id = $2';
const NAMED_IN_HISTORY = `
  ${HELD} AND file_id::text IN (
    SELECT (regexp_matches(lower(text COLLATE "C"), '${UUID}', 'g'))[1] FROM (
      SELECT message FROM messages WHERE conversation_id = $1 AND position < $3 UNION ALL SELECT $4
    ) named (text))`;

export interface ForkedHistory {
  tenantId: string;
  parentId: string;
  forkId: string;
  /** How many of the parent's messages are copied. */
  messageCount: number;
  /** Whatever else the fork starts with that can name a file, such as its variables as JSON. */
  otherText?: string;
}

@Injectable()
export class FileHolds {
  constructor(private readonly database: FileDatabase) {}

  /** Holds those that exist and may be used. */
  add(access: FileAccess, ids: string[], holderId: string): Promise<FileRow[]> {
    return this.database.transaction(access.tenant_id, async (transaction) => {
      const holder = await lockHolder(transaction, access.tenant_id, holderId);
      const files = await findFiles(transaction, access, ids, 'FOR UPDATE');
      await addHolds(transaction, holder, files);
      return files;
    });
  }

  copyToFork({ tenantId, parentId, forkId, messageCount, otherText = '' }: ForkedHistory): Promise<void> {
    return this.copy(tenantId, parentId, forkId, NAMED_IN_HISTORY, [messageCount, otherText]);
  }

  copyAll(tenantId: string, fromId: string, toId: string): Promise<void> {
    return this.copy(tenantId, fromId, toId, HELD, []);
  }

  /** `sql` chooses the files. Its `values` begin at $3. */
  private async copy(
    tenantId: string,
    fromId: string,
    toId: string,
    sql: string,
    values: unknown[],
  ): Promise<void> {
    await this.database.transaction(tenantId, async (transaction) => {
      await lockHolder(transaction, tenantId, fromId);
      const named = await transaction.query<{ file_id: string }>(sql, [fromId, tenantId, ...values]);
      if (named.length === 0) return;
      const ids = named.map(({ file_id }) => file_id);
      const holder = await lockHolder(transaction, tenantId, toId);
      await addHolds(
        transaction,
        holder,
        await findFiles(transaction, { tenant_id: tenantId }, ids, 'FOR UPDATE'),
      );
    });
  }
}

/** Ends the holds of conversations that are deleted, and deletes the files that only they held. Says if they held any. */
export async function releaseHolds(transaction: Queryable, conversations: FileKey[]): Promise<boolean> {
  const theirs = `(tenant_id, holder_id) IN (SELECT * FROM unnest($1::uuid[], $2::uuid[]))`;
  const parameters = keyParameters(conversations);
  const holds = await transaction.query<HoldKey>(`SELECT * FROM file_holds WHERE ${theirs}`, parameters);
  if (holds.length === 0) return false;
  const files = await lockFilesOf(transaction, holds);
  await tieToHolders(transaction, holds);
  await transaction.query(`DELETE FROM file_holds WHERE ${theirs}`, parameters);
  await removeUnheldFiles(transaction, files);
  return true;
}
