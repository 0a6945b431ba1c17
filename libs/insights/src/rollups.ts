import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Database, deleteBatchSql } from '#database';
import { Lifecycle } from '#runtime';
import { BYTES_PER_FOLD, foldEndings } from './fold';
import { INTERVALS, oldestKept } from './periods';

const ROWS_PER_DELETE = 5000;
const SWEEPS_PER_EXPIRY = 100;

const LOCK = `hashtext('toolbus.insights.' || current_schema())`;
const HAS_ENDINGS = 'SELECT FROM insight_endings LIMIT 1';
const EXPIRE = deleteBatchSql('insight_rollups', 'interval = $1 AND start < $2', ROWS_PER_DELETE);
const ERASE = ['insight_endings', 'insight_rollups'].map((table) =>
  deleteBatchSql(table, 'tenant_id = $1', ROWS_PER_DELETE),
);

/** Keeps a service's rolled-up rows: folds endings into them, and deletes them by age or with their tenant. */
@Injectable()
export class Rollups implements OnModuleInit {
  private bytesPerFold = BYTES_PER_FOLD;

  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    const { sweepMs } = this.config;
    this.lifecycle.every('fold insights', sweepMs, () => this.fold());
    this.lifecycle.every('expire insights', sweepMs * SWEEPS_PER_EXPIRY, () => this.expire());
  }

  /** One replica folds at a time. Gives whether more may be waiting. */
  async fold(): Promise<boolean> {
    if ((await this.database.query(HAS_ENDINGS)).length === 0) return false;
    try {
      const hasMore = await this.database.transaction(async (transaction) => {
        const locked = await transaction.query(`SELECT WHERE pg_try_advisory_xact_lock(${LOCK})`);
        return locked.length > 0 && foldEndings(transaction, this.bytesPerFold);
      });
      this.bytesPerFold = Math.min(this.bytesPerFold * 2, BYTES_PER_FOLD);
      return hasMore;
    } catch (error) {
      // The same endings come first again, so a fold that timed out would do so for ever.
      this.bytesPerFold = Math.ceil(this.bytesPerFold / 4);
      throw error;
    }
  }

  /** Gives whether more may be left. */
  async expire(): Promise<boolean> {
    let hasMore = false;
    for (const interval of INTERVALS) {
      const deleted = await this.database.query(EXPIRE, [
        interval,
        new Date(oldestKept(interval, Date.now())),
      ]);
      hasMore ||= deleted.length === ROWS_PER_DELETE;
    }
    return hasMore;
  }

  /** Does a bounded share, and gives true once nothing is left. All of the tenant's work must have ended. */
  eraseTenant(tenantId: string): Promise<boolean> {
    return this.database.transaction(async (transaction) => {
      // A fold that is under way would write the tenant's rows again.
      await transaction.query(`SELECT pg_advisory_xact_lock(${LOCK})`);
      for (const sql of ERASE)
        if ((await transaction.query(sql, [tenantId])).length === ROWS_PER_DELETE) return false;
      return true;
    });
  }
}
