import { Injectable } from '@nestjs/common';
import { FILE_PIECE_BYTES, ToolbusError } from '#contracts';
import type { Queryable } from '#database';
import { FileDatabase } from './file-database';
import type { FileRow } from './file-rows';

export interface UploadKey {
  tenant_id: string;
  upload_id: string;
}

/** Longer than any sender waits between two pieces. */
const ABANDONED_AT = `now() + interval '15 minutes'`;
const IS_UPLOADING = `id = $1 AND tenant_id = $2 AND status = 'uploading'`;

export function uploadEnded(): ToolbusError {
  return new ToolbusError(
    'conflict',
    'The upload was ended before it was complete: it took too long, or the file or its user was erased meanwhile.',
  );
}

/** The bytes of files. */
@Injectable()
export class FileContents {
  constructor(private readonly database: FileDatabase) {}

  async begin({ tenant_id, upload_id }: UploadKey, user: string | undefined): Promise<void> {
    await this.database.of(tenant_id).query(
      `INSERT INTO file_contents (id, tenant_id, user_id, status, due_at)
       VALUES ($1, $2, $3, 'uploading', ${ABANDONED_AT}) ON CONFLICT DO NOTHING`,
      [upload_id, tenant_id, user],
    );
  }

  async write({ tenant_id, upload_id }: UploadKey, offset: number, bytes: Buffer): Promise<void> {
    const open = await this.database.of(tenant_id).query(
      `WITH upload AS (UPDATE file_contents SET due_at = ${ABANDONED_AT} WHERE ${IS_UPLOADING} RETURNING id),
         written AS (INSERT INTO file_pieces SELECT id, $3, $4 FROM upload ON CONFLICT DO NOTHING)
       TABLE upload`,
      [upload_id, tenant_id, offset, bytes],
    );
    if (open.length === 0) throw uploadEnded();
  }

  /** Puts all the bytes where they will stay. */
  async complete(upload: UploadKey, size: number, lastPiece: Buffer): Promise<void> {
    await this.write(upload, size - lastPiece.length, lastPiece);
  }

  /** Keeps a completed upload, in the transaction that makes its file. */
  async keep(transaction: Queryable, { tenant_id, upload_id }: UploadKey): Promise<void> {
    const kept = await transaction.query(
      `UPDATE file_contents SET status = 'stored', due_at = NULL WHERE ${IS_UPLOADING} RETURNING id`,
      [upload_id, tenant_id],
    );
    if (kept.length === 0) throw uploadEnded();
  }

  /** Does nothing to an upload that has become a file. */
  async discard({ tenant_id, upload_id }: UploadKey): Promise<void> {
    await this.database
      .of(tenant_id)
      .query(`UPDATE file_contents SET status = 'discarded', due_at = now() WHERE ${IS_UPLOADING}`, [
        upload_id,
        tenant_id,
      ]);
  }

  /** From the offset to the end of its piece. Gives nothing if the file has been deleted since its row was read. */
  async read({ tenant_id, content_id }: FileRow, offset: number): Promise<Buffer | undefined> {
    const within = offset % FILE_PIECE_BYTES;
    const [piece] = await this.database
      .of(tenant_id)
      .query<{ bytes: Buffer }>('SELECT bytes FROM file_pieces WHERE content_id = $1 AND position = $2', [
        content_id,
        offset - within,
      ]);
    return piece?.bytes.subarray(within);
  }
}
