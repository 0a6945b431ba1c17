import { Injectable } from '@nestjs/common';
import type { DataOwner } from '#contracts';
import { ContentPurger } from '../files/content-purger';
import { FileDatabase } from '../files/file-database';
import { releaseHolds } from '../files/file-holds';
import { DISCARD, type FileKey, removeFiles } from '../files/file-rows';

const BATCH = 2000;

/** The condition on `files` or `file_contents`, and its values. */
function ownedBy({ tenant_id, user, cutoff = 'infinity' }: DataOwner): [string, string[]] {
  return user === undefined
    ? ['tenant_id = $1', [tenant_id]]
    : ['tenant_id = $1 AND user_id = $2 AND created_at <= $3', [tenant_id, user, cutoff]];
}

/** Deletes files with their conversations, their user or their tenant. */
@Injectable()
export class FileEraser {
  constructor(
    private readonly database: FileDatabase,
    private readonly purger: ContentPurger,
  ) {}

  /** For conversations whose deletion has committed. */
  async release(tenantId: string, conversationIds: string[]): Promise<void> {
    const keys = conversationIds.map((id) => ({ tenant_id: tenantId, id }));
    const hadHolds = await this.database.transaction(tenantId, (transaction) =>
      releaseHolds(transaction, keys),
    );
    if (hadHolds) this.purger.wake();
  }

  /** Gives true once no file is left. The uploads are ended first, so that none becomes a file afterwards. */
  async eraseSomeOf(owner: DataOwner): Promise<boolean> {
    const [isTheirs, values] = ownedBy(owner);
    await this.database.of(owner.tenant_id).query(
      `UPDATE file_contents SET ${DISCARD} WHERE id = ANY (ARRAY(
         SELECT id FROM file_contents WHERE ${isTheirs} AND status = 'uploading' ORDER BY id FOR UPDATE))`,
      values,
    );
    const some = `SELECT id FROM files WHERE ${isTheirs} ORDER BY created_at LIMIT ${BATCH}`;
    await this.database.transaction(owner.tenant_id, async (transaction) => {
      const lock = `SELECT tenant_id, id FROM files WHERE tenant_id = $1 AND id = ANY (ARRAY(${some})) ORDER BY id FOR UPDATE`;
      await removeFiles(transaction, await transaction.query<FileKey>(lock, values));
    });
    this.purger.wake();
    const left = `SELECT FROM files WHERE ${isTheirs} ORDER BY created_at LIMIT 1`;
    return (await this.database.of(owner.tenant_id).query(left, values)).length === 0;
  }

  /** Whether the bytes of the owner's deleted files are gone too. */
  async isPurged(owner: DataOwner): Promise<boolean> {
    const [isTheirs, values] = ownedBy(owner);
    const left = `SELECT FROM file_contents WHERE ${isTheirs} AND status = 'discarded' LIMIT 1`;
    return (await this.database.of(owner.tenant_id).query(left, values)).length === 0;
  }
}
