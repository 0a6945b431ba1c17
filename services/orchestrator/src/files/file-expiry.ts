import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { COMMIT_GRACE, IS_HELD } from './file-holds';
import { type FileKey, IS_GIVEN_FILE, keyParameters, removeFiles } from './file-rows';

const BATCH = 200;
const SWEEPS_BETWEEN_RUNS = 5;

/** Deletes the files that no conversation has taken: provisional ones soon, and others by retention. */
@Injectable()
export class FileExpiry {
  constructor(
    private readonly database: Database,
    lifecycle: Lifecycle,
    { retentionDays, sweepMs }: Config,
  ) {
    const intervalMs = sweepMs * SWEEPS_BETWEEN_RUNS;
    lifecycle.every('expire provisional files', intervalMs, () => this.expire('provisional', COMMIT_GRACE));
    if (retentionDays === undefined) return;
    const retention = `interval '${retentionDays} days'`;
    lifecycle.every('expire files', intervalMs, () => this.expire('NOT provisional', retention));
  }

  /** Holds are read in a later statement than the one that locks, which would miss those that committed meanwhile. */
  private expire(condition: string, lifetime: string): Promise<boolean> {
    return this.database.transaction(async (transaction) => {
      const due = await transaction.query<FileKey>(
        `SELECT tenant_id, id FROM files WHERE ${condition} AND unheld_since < now() - ${lifetime}
         ORDER BY unheld_since LIMIT ${BATCH} FOR UPDATE SKIP LOCKED`,
      );
      if (due.length === 0) return false;
      const unheld = await transaction.query<FileKey>(
        `WITH postponed AS (
           UPDATE files SET unheld_since = now() - ${lifetime} + interval '1 hour' WHERE ${IS_GIVEN_FILE} AND ${IS_HELD})
         SELECT tenant_id, id FROM files WHERE ${IS_GIVEN_FILE} AND NOT ${IS_HELD}`,
        keyParameters(due),
      );
      await removeFiles(transaction, unheld);
      return due.length === BATCH;
    });
  }
}
