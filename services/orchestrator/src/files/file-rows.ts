import { Injectable } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { authorOf, type Caller, DeleteFile, type FileAccess, fileAccessOf, Id } from '#contracts';
import type { PageOf, StoredFile, UsageEntry } from '#contracts';
import { decodeCursor, encodeCursor, type Queryable } from '#database';
import { stringifyJson } from '#json';
import { DEFAULT_PAGE_SIZE, type Paging } from '../storage/paging';
import { FileDatabase } from './file-database';
import { changeUsage, type CountedFile } from './storage-usage';

export interface FileKey {
  tenant_id: string;
  id: string;
}

export interface FileRow extends FileKey, CountedFile {
  content_id: string;
  media_type: string;
  name: string | null;
  sha256: string;
  fingerprint: string | null;
  created_at: Date;
}

const Position = Type.Tuple([Type.Integer({ minimum: 0, maximum: 2 ** 47 }), Id]);

export function storedFileOf({ id, media_type, size, name, user_id, created_at }: FileRow): StoredFile {
  return {
    id,
    media_type,
    size,
    ...(name !== null && { name }),
    ...(user_id !== null && { user: user_id }),
    created_at: created_at.toISOString(),
  };
}

/** The condition on `files` for an access. It adds its values to `parameters`. */
function allowedBy(
  { tenant_id, user, exact_user, conversation_id }: FileAccess,
  parameters: unknown[],
): string {
  const parameter = (value: string): string => `$${parameters.push(value)}`;
  const tenant = parameter(tenant_id);
  const conditions = [`tenant_id = ${tenant}`];
  if (exact_user) conditions.push(user === undefined ? 'user_id IS NULL' : `user_id = ${parameter(user)}`);
  else if (user !== undefined) conditions.push(`(user_id IS NULL OR user_id = ${parameter(user)})`);
  if (conversation_id !== undefined) {
    conditions.push(`id IN (
      SELECT file_id FROM file_holds
      WHERE holder_id = ${parameter(conversation_id)} AND tenant_id = ${tenant})`);
  }
  return conditions.join(' AND ');
}

/** Those that exist and may be used, each once and in the order of `ids`. */
export async function findFiles(
  source: Queryable,
  access: FileAccess,
  ids: string[],
  locking: '' | 'FOR UPDATE' = '',
): Promise<FileRow[]> {
  const wanted = [...new Set(ids.map((id) => id.toLowerCase()))];
  const parameters: unknown[] = [wanted];
  const rows = await source.query<FileRow>(
    `SELECT * FROM files WHERE id = ANY ($1::uuid[]) AND ${allowedBy(access, parameters)} ORDER BY id ${locking}`,
    parameters,
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  return wanted.flatMap((id) => byId.get(id) ?? []);
}

/** Matches the keys that `keyParameters` gives as `$1` and `$2`. */
export const IS_GIVEN_FILE = '(tenant_id, id) IN (SELECT * FROM unnest($1::uuid[], $2::uuid[]))';

export function keyParameters(keys: FileKey[]): [string[], string[]] {
  return [keys.map(({ tenant_id }) => tenant_id), keys.map(({ id }) => id)];
}

/** What hands a row of `file_contents` to the purger. */
export const DISCARD = `status = 'discarded', discarded_at = now(), due_at = now()`;

/** Deletes files that the transaction has locked, with their holds, and leaves their bytes to be purged. */
export async function removeFiles(transaction: Queryable, keys: FileKey[]): Promise<void> {
  if (keys.length === 0) return;
  const removed = await transaction.query<CountedFile>(
    `WITH removed AS (DELETE FROM files WHERE ${IS_GIVEN_FILE} RETURNING *),
       discarded AS (
         UPDATE file_contents SET ${DISCARD}
         WHERE id = ANY (ARRAY(SELECT content_id FROM removed)))
     SELECT tenant_id, user_id, size, is_test FROM removed`,
    keyParameters(keys),
  );
  await changeUsage(transaction, removed, -1);
}

@Injectable()
export class FileRows {
  constructor(private readonly database: FileDatabase) {}

  find(access: FileAccess, ids: string[]): Promise<FileRow[]> {
    return findFiles(this.database.of(access.tenant_id), access, ids);
  }

  /** Newest first. A user's list leaves out what tests have brought in their name. */
  async list(access: FileAccess, { limit = DEFAULT_PAGE_SIZE, cursor }: Paging): Promise<PageOf<StoredFile>> {
    const [createdMs, id] = cursor === undefined ? [] : decodeCursor(cursor, Position);
    const parameters = [
      createdMs === undefined ? 'infinity' : new Date(createdMs),
      id ?? access.tenant_id,
      limit + 1,
    ];
    const hidesTests = access.user !== undefined && access.conversation_id === undefined;
    const rows = await this.database.of(access.tenant_id).query<FileRow>(
      `SELECT * FROM files WHERE (created_at, id) < ($1, $2) AND ${allowedBy(access, parameters)}
       ${hidesTests ? 'AND NOT is_test' : ''} ORDER BY created_at DESC, id DESC LIMIT $3`,
      parameters,
    );
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      data: rows.slice(0, limit).map(storedFileOf),
      next_cursor: last ? encodeCursor([last.created_at.getTime(), last.id]) : null,
    };
  }

  /** Gives false if there is no such file. The audit entry commits with the deletion, through the usage outbox. */
  remove(caller: Caller, id: string, requestId: string): Promise<boolean> {
    const { tenant_id } = caller;
    return this.database.transaction(tenant_id, async (transaction) => {
      const [file] = await findFiles(transaction, fileAccessOf(caller), [id], 'FOR UPDATE');
      if (!file) return false;
      const entry: UsageEntry = {
        id: requestId,
        tenant_id,
        user: file.user_id ?? undefined,
        occurred_at: new Date().toISOString(),
        amounts: {},
        audit: { action: DeleteFile.id, target: file.id, author: authorOf(caller) },
      };
      await transaction.query('INSERT INTO usage_outbox (id, entry) VALUES ($1, $2) ON CONFLICT DO NOTHING', [
        entry.id,
        stringifyJson(entry),
      ]);
      await removeFiles(transaction, [file]);
      return true;
    });
  }
}
