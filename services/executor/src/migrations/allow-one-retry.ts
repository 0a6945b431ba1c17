import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

/** The index decides the race between a retry by hand and a resumed run. */
export class AllowOneRetry1799700000000 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await createIndexConcurrently(runner, 'calls_one_retry', 'calls (retry_of) WHERE retry_of IS NOT NULL', {
      unique: true,
    });
    await runner.query('DROP INDEX CONCURRENTLY IF EXISTS calls_retries');
  }
}
