import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '#concurrency';
import { FILE_PIECE_BYTES, ToolbusError } from '#contracts';
import type { Queryable } from '#database';
import { Bucket, BucketError, type ObjectAddress, PUT_TIMEOUT_MS } from './bucket';
import { FileDatabase } from './file-database';
import { DISCARD, type FileRow } from './file-rows';

export interface UploadKey {
  tenant_id: string;
  upload_id: string;
}

type Location = ObjectAddress | { bucket: null };

/** Uploads count towards no storage limit until they end, so they have a bound of their own. */
const UNFINISHED_BYTES_PER_TENANT = 4 * 1024 ** 3;
const PUTS = { total: 16, perTenant: 8 };

/** Longer than any sender waits between two pieces. */
const ABANDONED_AT = `now() + interval '15 minutes'`;
const IS_UPLOADING = `id = $1 AND tenant_id = $2 AND status = 'uploading'`;

const BEGIN = `
  INSERT INTO file_contents (id, tenant_id, user_id, bucket, object_key, status, due_at)
  VALUES ($1, $2, $3, $4, $5, 'uploading', ${ABANDONED_AT}) ON CONFLICT DO NOTHING`;

const WRITE = `
  WITH upload AS (
    UPDATE file_contents SET due_at = ${ABANDONED_AT}, size = greatest(size, $3 + length($4::bytea))
    WHERE ${IS_UPLOADING} RETURNING id, bucket
  ), kept AS (
    INSERT INTO file_pieces SELECT id, $3, $4 FROM upload WHERE bucket IS NULL ON CONFLICT DO NOTHING
  ), staged AS (
    INSERT INTO staged_file_pieces SELECT id, $3, $4 FROM upload WHERE bucket IS NOT NULL ON CONFLICT DO NOTHING
  )
  SELECT (SELECT sum(size) FROM file_contents WHERE tenant_id = $2 AND status = 'uploading') AS unfinished FROM upload`;

const FIND_UPLOAD = `
  SELECT bucket, object_key, (SELECT coalesce(sum(length(bytes)), 0) FROM (
    SELECT bytes FROM file_pieces WHERE content_id = $1
    UNION ALL SELECT bytes FROM staged_file_pieces WHERE content_id = $1) pieces) AS received
  FROM file_contents WHERE ${IS_UPLOADING}`;

// The margin is for a store that finishes a request after its sender has given up.
const BEGIN_PUT = `
  UPDATE file_contents SET open_puts = open_puts + 1, puts_end_at = now() + interval '${2 * PUT_TIMEOUT_MS} ms'
  WHERE ${IS_UPLOADING} RETURNING id`;
const END_PUT = `
  UPDATE file_contents SET open_puts = open_puts - 1, has_object = has_object OR $3 WHERE id = $1 AND tenant_id = $2`;

const KEEP = `
  WITH kept AS (UPDATE file_contents SET status = 'stored', due_at = NULL WHERE ${IS_UPLOADING} RETURNING id),
    unstaged AS (DELETE FROM staged_file_pieces WHERE content_id = (TABLE kept))
  TABLE kept`;

const READ = `
  SELECT bucket, object_key, (SELECT bytes FROM file_pieces WHERE content_id = $1 AND position = $2)
  FROM file_contents WHERE id = $1 AND status = 'stored'`;

export function uploadEnded(): ToolbusError {
  return new ToolbusError(
    'conflict',
    'The upload was ended before it was complete: it stalled, or the file or its user was erased meanwhile.',
  );
}

/**
 * The bytes of files. They arrive in pieces, at any replica. For a bucket they wait in PostgreSQL until all are there,
 * so a file is one object and a slow sender keeps no connection open.
 */
@Injectable()
export class FileContents {
  private readonly puts = new FairSemaphore(PUTS);

  constructor(
    private readonly database: FileDatabase,
    private readonly bucket: Bucket,
  ) {}

  async begin({ tenant_id, upload_id }: UploadKey, user: string | undefined): Promise<void> {
    const address = this.bucket.addressFor(tenant_id, upload_id);
    await this.database
      .of(tenant_id)
      .query(BEGIN, [upload_id, tenant_id, user, address?.bucket, address?.object_key]);
  }

  async write({ tenant_id, upload_id }: UploadKey, offset: number, bytes: Buffer): Promise<void> {
    const [upload] = await this.database
      .of(tenant_id)
      .query<{ unfinished: number }>(WRITE, [upload_id, tenant_id, offset, bytes]);
    if (!upload) throw uploadEnded();
    // A file of one piece, as most tools' replies are, is never refused for others' sake.
    if (offset === 0 || upload.unfinished < UNFINISHED_BYTES_PER_TENANT) return;
    const detail = `Unfinished uploads may together hold ${UNFINISHED_BYTES_PER_TENANT} bytes. Send fewer at once.`;
    throw new ToolbusError('rate_limited', detail, { retry_after_ms: 5000 });
  }

  /** Puts all the bytes where they will stay. */
  async complete(upload: UploadKey, size: number): Promise<void> {
    const { tenant_id, upload_id } = upload;
    const [found] = await this.database
      .of(tenant_id)
      .query<Location & { received: number }>(FIND_UPLOAD, [upload_id, tenant_id]);
    if (!found) throw uploadEnded();
    if (found.received !== size)
      throw new ToolbusError(
        'unavailable',
        'A restart of the database has lost part of the upload. Send it again.',
      );
    if (found.bucket !== null) await this.puts.run(tenant_id, 1, () => this.put(upload, found, size));
  }

  /** Keeps a completed upload, in the transaction that makes its file. */
  async keep(transaction: Queryable, { tenant_id, upload_id }: UploadKey): Promise<void> {
    if ((await transaction.query(KEEP, [upload_id, tenant_id])).length === 0) throw uploadEnded();
  }

  /** Does nothing to an upload that has become a file. */
  async discard({ tenant_id, upload_id }: UploadKey): Promise<void> {
    await this.database
      .of(tenant_id)
      .query(`UPDATE file_contents SET ${DISCARD} WHERE ${IS_UPLOADING}`, [upload_id, tenant_id]);
  }

  /** From the offset to the end of its piece. Gives nothing if the bytes are gone. */
  async read({ tenant_id, content_id, size }: FileRow, offset: number): Promise<Buffer | undefined> {
    const start = offset - (offset % FILE_PIECE_BYTES);
    const [found] = await this.database
      .of(tenant_id)
      .query<Location & { bytes: Buffer | null }>(READ, [content_id, start]);
    if (!found?.bucket) return found?.bytes?.subarray(offset - start);
    return this.bucket.get(found, offset, Math.min(start + FILE_PIECE_BYTES, size) - offset);
  }

  /** The row counts the request first, so that no purge can come before the object does. */
  private async put(upload: UploadKey, address: ObjectAddress, size: number): Promise<void> {
    const database = this.database.of(upload.tenant_id);
    const key = [upload.upload_id, upload.tenant_id];
    if ((await database.query(BEGIN_PUT, key)).length === 0) throw uploadEnded();
    try {
      await this.bucket.put(
        address,
        size,
        Readable.from(this.stagedPieces(upload, size), { objectMode: false }),
      );
    } catch (error) {
      // Any other error has come before the last byte was sent.
      if (!(error instanceof BucketError) || error.isFinal) await database.query(END_PUT, [...key, false]);
      throw error;
    }
    await database.query(END_PUT, [...key, true]);
  }

  private async *stagedPieces({ tenant_id, upload_id }: UploadKey, size: number): AsyncGenerator<Buffer> {
    const sql = 'SELECT bytes FROM staged_file_pieces WHERE content_id = $1 AND position = $2';
    for (let position = 0; position < size; position += FILE_PIECE_BYTES) {
      const [piece] = await this.database.of(tenant_id).query<{ bytes: Buffer }>(sql, [upload_id, position]);
      if (!piece) throw uploadEnded();
      yield piece.bytes;
    }
  }
}
