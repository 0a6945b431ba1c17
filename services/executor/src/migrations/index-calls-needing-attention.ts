import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

/** A call's arguments can take megabytes. */
const ROWS_PER_READ = 16;

export class IndexCallsNeedingAttention1798700000002 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await fillRetryOf(runner);
    await createIndexConcurrently(runner, 'calls_retries', 'calls (retry_of) WHERE retry_of IS NOT NULL');
    await createIndexConcurrently(
      runner,
      'calls_open_repeats',
      'calls (repeat_of) WHERE repeat_of IS NOT NULL AND finished_at IS NULL',
    );
    await createIndexConcurrently(
      runner,
      'calls_unresolved',
      `calls (tenant_id, created_at, id)
       WHERE status IN ('failed', 'unknown') AND resolution IS NULL AND repeat_of IS NULL AND erased_at IS NULL`,
    );
    await runner.query('DROP INDEX CONCURRENTLY IF EXISTS calls_erased');
  }
}

/** The JSON is parsed here, because PostgreSQL refuses one that holds U+0000. */
async function fillRetryOf({ manager }: QueryRunner): Promise<void> {
  const retries = await manager.query<{ id: string }[]>(
    'SELECT id FROM calls WHERE retry_request_id IS NOT NULL AND retry_of IS NULL',
  );
  for (let start = 0; start < retries.length; start += ROWS_PER_READ) {
    const rows = await manager.query<{ id: string; spec: string }[]>(
      'SELECT id, spec FROM calls WHERE id = ANY($1) AND spec IS NOT NULL',
      [retries.slice(start, start + ROWS_PER_READ).map(({ id }) => id)],
    );
    await manager.query(
      'UPDATE calls SET retry_of = given.retry_of FROM unnest($1::uuid[], $2::uuid[]) AS given (id, retry_of) WHERE calls.id = given.id',
      [rows.map(({ id }) => id), rows.map(({ spec }) => (JSON.parse(spec) as { retryOf: string }).retryOf)],
    );
  }
}
