import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { BeginUpload, FinishUpload, NewFile, PayloadOf, ReplyOf, StoredFile } from '#contracts';
import { idempotencyMismatch, notFound } from '#contracts';
import type { Queryable } from '#database';
import { ExecutorClient } from '../calls/executor-client';
import { FileContents, uploadEnded } from './file-contents';
import { FileDatabase } from './file-database';
import { addHolds, lockHolder } from './file-holds';
import { type FileRow, FileRows, findFiles, storedFileOf } from './file-rows';
import { requireRoom, type StorageLimit, StorageLimits } from './storage-limits';
import { changeUsage } from './storage-usage';

type Finish = PayloadOf<typeof FinishUpload>;

const INSERT_FILE = `
  INSERT INTO files (tenant_id, id, content_id, user_id, media_type, name, size, sha256, fingerprint, provisional,
    unheld_since, created_at, is_test)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, CASE WHEN NOT $11 THEN now() END, now(), $12)
  ON CONFLICT DO NOTHING RETURNING *`;

/**
 * Turns an upload into a file, in one transaction at its end. Until then it takes none of a storage limit, so
 * neither a slow upload nor an abandoned one can keep others out.
 */
@Injectable()
export class Uploads {
  constructor(
    private readonly database: FileDatabase,
    private readonly rows: FileRows,
    private readonly contents: FileContents,
    private readonly limits: StorageLimits,
    private readonly executor: ExecutorClient,
  ) {}

  async begin({ file, ...upload }: PayloadOf<typeof BeginUpload>): Promise<ReplyOf<typeof BeginUpload>> {
    const { tenant_id } = upload;
    if (await this.isStored(file)) return { is_stored: true };
    try {
      await requireRoom(this.database.of(tenant_id), await this.limits.of(file.context), file.size);
    } catch (error) {
      // What has taken the room may be this very file, sent twice.
      if (await this.isStored(file)) return { is_stored: true };
      throw error;
    }
    await this.contents.begin(upload, file.context.user);
    // Only now that the upload has its row: an erasure that removes the holder after this look also finds that row.
    if (file.conversation_id) await this.requireHolder(tenant_id, file.conversation_id);
    return { is_stored: false };
  }

  async finish(finish: Finish): Promise<StoredFile> {
    const { tenant_id, file, size } = finish;
    const isNew = !(await this.isStored(file));
    const limits = isNew ? await this.limits.of(file.context) : [];
    if (isNew) await this.contents.complete(finish, size);
    const row = await this.database.transaction(tenant_id, async (transaction) => {
      const holder = file.conversation_id && (await lockHolder(transaction, tenant_id, file.conversation_id));
      const inserted = isNew ? await this.insert(transaction, finish, limits) : undefined;
      const stored = inserted ?? (await joinEarlier(transaction, finish));
      if (holder) await addHolds(transaction, holder, [stored]);
      return stored;
    });
    if (row.content_id !== finish.upload_id) await this.contents.discard(finish);
    return storedFileOf(row);
  }

  private async requireHolder(tenantId: string, id: string): Promise<void> {
    const { isPresent } = await lockHolder(this.database.of(tenantId), tenantId, id);
    if (isPresent || (await this.executor.readStatuses(tenantId, [{ id }])).length > 0) return;
    throw notFound('conversation', id);
  }

  private async isStored({ id, context }: NewFile): Promise<boolean> {
    return (await this.rows.find({ tenant_id: context.tenant_id }, [id])).length > 0;
  }

  /** Gives nothing if another upload of the file has finished first. */
  private async insert(
    transaction: Queryable,
    finish: Finish,
    limits: StorageLimit[],
  ): Promise<FileRow | undefined> {
    const { tenant_id, upload_id, file, size, sha256 } = finish;
    const [row] = await transaction.query<FileRow>(INSERT_FILE, [
      tenant_id,
      file.id,
      upload_id,
      file.context.user,
      file.media_type,
      file.name,
      size,
      sha256,
      fingerprintOf(file),
      file.provisional ?? false,
      file.conversation_id !== undefined,
      file.context.test !== undefined,
    ]);
    if (!row) return undefined;
    await this.contents.keep(transaction, finish);
    await changeUsage(transaction, [row], 1);
    await requireRoom(transaction, limits, size, { isCounted: true });
    return row;
  }
}

async function joinEarlier(transaction: Queryable, { tenant_id, file, sha256 }: Finish): Promise<FileRow> {
  const [earlier] = await findFiles(transaction, { tenant_id }, [file.id], 'FOR UPDATE');
  if (!earlier) throw uploadEnded();
  const isSameRequest = earlier.fingerprint === fingerprintOf(file) && earlier.sha256 === sha256;
  if (file.fingerprint !== undefined && !isSameRequest) throw idempotencyMismatch();
  if (earlier.user_id !== (file.context.user ?? null)) throw idempotencyMismatch();
  // The repeated request needs as long as the first to take hold of it.
  await transaction.query(
    'UPDATE files SET unheld_since = now() WHERE tenant_id = $1 AND id = $2 AND provisional AND unheld_since IS NOT NULL',
    [tenant_id, file.id],
  );
  return earlier;
}

function fingerprintOf({ fingerprint, media_type, name, conversation_id }: NewFile): string | null {
  if (fingerprint === undefined) return null;
  return hash('sha256', JSON.stringify([fingerprint, media_type, name, conversation_id?.toLowerCase()]));
}
