import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { SETUP_REFRESH_HOURS } from '../definitions/setups';
import { releaseHolds } from '../files/file-holds';
import type { FileKey } from '../files/file-rows';
import { eraseContents } from './eraser';

const BATCH = 200;
const SWEEPS_BETWEEN_RUNS = 20;

const expiry = (condition: string): string => `
  WITH expired AS (
    DELETE FROM conversations WHERE id = ANY (ARRAY(
      SELECT id FROM conversations
      WHERE ${condition} AND sweep_at IS NULL AND wake_at IS NULL
        AND id NOT IN (SELECT conversation_id FROM generations)
      LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))
    RETURNING tenant_id, id
  ), ${eraseContents('SELECT id FROM expired')}
  TABLE expired`;

const EXPIRE = expiry(`updated_at < now() - $1::float8 * interval '1 day'`);
// Until then, a repeat of its request gets the same draft.
const EXPIRE_DRAFTS = expiry(`kind = 'draft' AND updated_at < now() - interval '10 minutes'`);

// A turn can have taken a setup until a refresh after its `used_at`, and keeps it for as long as it has open work.
const EXPIRE_SETUPS = `
  DELETE FROM setups WHERE (tenant_id, digest) IN (
    SELECT tenant_id, digest FROM setups
    WHERE used_at < now() - ${4 * SETUP_REFRESH_HOURS} * interval '1 hour' AND NOT EXISTS (
      SELECT FROM (
        SELECT tenant_id, created_at FROM conversations WHERE sweep_at IS NOT NULL
        UNION ALL
        SELECT tenant_id, created_at FROM conversations WHERE wake_at IS NOT NULL AND kind <> 'run'
        UNION ALL
        SELECT tenant_id, created_at FROM conversations WHERE id = ANY (ARRAY(SELECT conversation_id FROM generations))
      ) busy
      WHERE busy.tenant_id = setups.tenant_id AND busy.created_at < used_at + ${2 * SETUP_REFRESH_HOURS} * interval '1 hour')
    LIMIT ${BATCH} FOR UPDATE SKIP LOCKED)
  RETURNING digest`;

/** Removes conversations that have been idle for the retention time. One with open work stays, as do its setups. */
@Injectable()
export class Retention {
  constructor(database: Database, lifecycle: Lifecycle, { retentionDays, sweepMs }: Config) {
    lifecycle.every('expire drafts', sweepMs * SWEEPS_BETWEEN_RUNS, async () => {
      return (await database.query(EXPIRE_DRAFTS)).length === BATCH;
    });
    lifecycle.every('expire setups', sweepMs * SWEEPS_BETWEEN_RUNS, async () => {
      return (await database.query(EXPIRE_SETUPS)).length === BATCH;
    });
    if (retentionDays === undefined) return;
    lifecycle.every('expire conversations', sweepMs * SWEEPS_BETWEEN_RUNS, () =>
      database.transaction(async (transaction) => {
        const expired = await transaction.query<FileKey>(EXPIRE, [retentionDays]);
        if (expired.length > 0) await releaseHolds(transaction, expired);
        return expired.length === BATCH;
      }),
    );
  }
}
