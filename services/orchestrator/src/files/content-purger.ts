import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { Metrics, type Reading } from '#telemetry';
import { Bucket, type ObjectAddress } from './bucket';

/** Small, because each may be 25 MiB of rows. */
const BATCH = 16;

const HAS_NO_OPEN_PUT = '(open_puts = 0 OR puts_end_at < now())';

/** Takes discarded contents and abandoned uploads. They fall due again, in case this replica fails to delete them. */
const claim = (condition: string): string => `
  UPDATE file_contents
  SET status = 'discarded', discarded_at = coalesce(discarded_at, now()), due_at = now() + $1::float8 * interval '1 ms'
  WHERE id = ANY (ARRAY(
    SELECT id FROM file_contents WHERE due_at <= now() AND ${condition}
    ORDER BY due_at LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))
  RETURNING id, bucket, object_key, has_object OR open_puts > 0 AS may_have_object`;

const CLAIM_IN_DATABASE = claim('bucket IS NULL');
const CLAIM_IN_BUCKET = claim(`bucket IS NOT NULL AND ${HAS_NO_OPEN_PUT}`);
const DELETE = 'DELETE FROM file_contents WHERE id = ANY ($1::uuid[])';

const OLDEST = `
  SELECT coalesce(extract(epoch FROM now() - min(discarded_at)), 0)::float8 AS age
  FROM file_contents WHERE status = 'discarded' AND ${HAS_NO_OPEN_PUT}`;
const STORED_BYTES = `SELECT coalesce(sum(bytes), 0)::float8 AS bytes FROM file_usage WHERE user_id = ''`;

type Claimed = ObjectAddress & { id: string; may_have_object: boolean };

/** Deletes the bytes that no file has. A row stays until its object is gone, so a crash or an outage only delays that. */
@Injectable()
export class ContentPurger {
  private readonly jobs: { wake(): void }[];

  constructor(
    private readonly database: Database,
    private readonly bucket: Bucket,
    private readonly config: Config,
    lifecycle: Lifecycle,
    metrics: Metrics,
  ) {
    // Apart, so that an outage of the bucket holds up nothing else.
    this.jobs = [
      lifecycle.every('purge file pieces', config.sweepMs, () => this.purgePieces()),
      lifecycle.every('purge file objects', config.sweepMs, () => this.purgeObjects()),
    ];
    metrics.readAtScrape('files', () => this.readGauges());
  }

  /** For after a commit that has discarded something. */
  wake(): void {
    for (const job of this.jobs) job.wake();
  }

  private async purgePieces(): Promise<boolean> {
    const claimed = await this.database.query<{ id: string }>(CLAIM_IN_DATABASE, [this.config.leaseMs]);
    await this.deleteRows(claimed);
    return claimed.length === BATCH;
  }

  private async purgeObjects(): Promise<boolean> {
    const claimed = await this.database.query<Claimed>(CLAIM_IN_BUCKET, [this.config.leaseMs]);
    const results = await Promise.allSettled(
      claimed.map(async (each) => each.may_have_object && this.bucket.delete(each)),
    );
    await this.deleteRows(claimed.filter((_, index) => results[index]?.status === 'fulfilled'));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return claimed.length === BATCH;
  }

  private async deleteRows(rows: { id: string }[]): Promise<void> {
    if (rows.length > 0) await this.database.query(DELETE, [rows.map(({ id }) => id)]);
  }

  /** The backlog has an age and no size. Autoscalers act on its size, and no further replica mends a bucket. */
  private async readGauges(): Promise<Reading[]> {
    const rows = await this.database.query<{ age: number; bytes: number }>(
      `SELECT * FROM (${OLDEST}) oldest, (${STORED_BYTES}) stored`,
    );
    const labels = { service: 'orchestrator', queue: 'file_deletions' };
    return rows.flatMap(({ age, bytes }): Reading[] => [
      { gauge: 'toolbus_backlog_age_seconds', labels, value: age },
      { gauge: 'toolbus_stored_file_bytes', value: bytes },
    ]);
  }
}
