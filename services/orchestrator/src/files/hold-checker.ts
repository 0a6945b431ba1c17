import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database, type Queryable } from '#database';
import { Lifecycle } from '#runtime';
import { ExecutorClient } from '../calls/executor-client';
import { FileDatabase } from './file-database';
import { COMMIT_GRACE, type HoldKey, lockFilesOf, removeUnheldFiles, tieToHolders } from './file-holds';

const BATCH = 200;

/** Putting the check off is the claim, so one that fails is made again. */
const CLAIM = `
  UPDATE file_holds SET check_at = now() + $1::float8 * interval '1 ms' WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM file_holds WHERE check_at <= now() ORDER BY check_at LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))
  RETURNING tenant_id, holder_id, file_id, check_at::text AS claim`;

/** A hold that has been made again since it was claimed has another time, and its holder may be on its way. */
const IS_CLAIMED = `tenant_id = $1 AND check_at = $2
  AND (holder_id, file_id) IN (SELECT * FROM unnest($3::uuid[], $4::uuid[]))`;

const CONFIRM = `UPDATE file_holds SET check_at = NULL WHERE ${IS_CLAIMED}`;
const END = `DELETE FROM file_holds WHERE ${IS_CLAIMED}`;
// The wait doubles, up to a day. A file that was stored for this call's sake now goes with it.
const RENEW = `
  WITH renewed AS (
    UPDATE file_holds SET check_at = now() + least(greatest(now() - created_at, ${COMMIT_GRACE}), interval '1 day')
    WHERE ${IS_CLAIMED} RETURNING file_id)
  UPDATE files SET unheld_since = NULL
  WHERE tenant_id = $1 AND id = ANY (ARRAY(TABLE renewed)) AND provisional AND unheld_since IS NOT NULL`;

type Claimed = HoldKey & { claim: string };

/**
 * Looks for the holders that will not end their holds themselves: standalone calls, which are the executor's, and
 * conversations that did not exist yet when they took hold.
 */
@Injectable()
export class HoldChecker {
  constructor(
    private readonly database: Database,
    private readonly fileDatabase: FileDatabase,
    private readonly executor: ExecutorClient,
    private readonly config: Config,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every('check holds on files', config.sweepMs, () => this.checkDue());
  }

  private async checkDue(): Promise<boolean> {
    const claimed = await this.database.query<Claimed>(CLAIM, [10 * this.config.leaseMs]);
    for (const tenantId of new Set(claimed.map(({ tenant_id }) => tenant_id))) {
      const holds = claimed.filter(({ tenant_id }) => tenant_id === tenantId);
      const holders = holds.map(({ holder_id }) => ({ id: holder_id }));
      const calls = new Set((await this.executor.readStatuses(tenantId, holders)).map(({ id }) => id));
      await this.fileDatabase.transaction(tenantId, (transaction) =>
        settle(transaction, tenantId, holds, calls),
      );
    }
    return claimed.length === BATCH;
  }
}

async function settle(
  transaction: Queryable,
  tenantId: string,
  holds: Claimed[],
  calls: Set<string>,
): Promise<void> {
  const conversations = await transaction.query<{ id: string; deleted: boolean }>(
    'SELECT id, deleted FROM conversations WHERE id = ANY ($1::uuid[]) AND tenant_id = $2 ORDER BY id FOR SHARE',
    [holds.map(({ holder_id }) => holder_id), tenantId],
  );
  const isDeleted = new Map(conversations.map(({ id, deleted }) => [id, deleted]));
  const files = await lockFilesOf(transaction, holds);
  const change = (sql: string, which: (holderId: string) => boolean): Promise<unknown> => {
    const chosen = holds.filter(({ holder_id }) => which(holder_id));
    const ids = [chosen.map(({ holder_id }) => holder_id), chosen.map(({ file_id }) => file_id)];
    return transaction.query(sql, [tenantId, holds[0]?.claim, ...ids]);
  };
  const ofConversations = holds.filter(({ holder_id }) => isDeleted.has(holder_id));
  await tieToHolders(transaction, ofConversations);
  await change(CONFIRM, (id) => isDeleted.get(id) === false);
  await change(RENEW, (id) => !isDeleted.has(id) && calls.has(id));
  await change(END, (id) => isDeleted.get(id) ?? !calls.has(id));
  await removeUnheldFiles(transaction, files);
}
