import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Database, deleteBatchSql } from '#database';
import { Lifecycle } from '#runtime';

const BATCH_ROWS = 1000;
const EXPIRING_TABLES = ['bearers', 'receipts', 'secrets', 'connection_links', 'consents'];

/** Erases expired browser tokens, receipts, links and consents, and the credentials of deleted definitions. */
@Injectable()
export class Expiry implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    const { database, lifecycle, config } = this;
    for (const table of EXPIRING_TABLES) {
      lifecycle.every(`erase expired ${table}`, config.sweepMs * 20, async () => {
        const erased = await database.query(
          deleteBatchSql(table, 'expires_at < now()', BATCH_ROWS, 'FOR UPDATE SKIP LOCKED'),
        );
        return erased.length === BATCH_ROWS;
      });
    }
  }
}
