import type { QueryRunner } from 'typeorm';
import { asJsonSql, backfill, createIndexConcurrently, type Migration } from '#database';

const FILL_FILTERS = `
  UPDATE calls SET agent = ${asJsonSql('spec')} ->> 'agent',
    error_code = CASE WHEN status <> 'succeeded' THEN ${asJsonSql('progress')} -> 'error' ->> 'code' END
  WHERE id = ANY($1) AND agent IS NULL AND error_code IS NULL
    AND (strpos(spec, '"agent":"') > 0 OR (status <> 'succeeded' AND strpos(progress, '"error":{') > 0))`;

export class IndexCallsForFilters1799400000001 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await backfill(runner, 'calls', FILL_FILTERS);
    // The columns after `id` let a filter pass over calls without reading their rows, and cost a call no further entry.
    await createIndexConcurrently(
      runner,
      'calls_listed',
      'calls (tenant_id, created_at, id, tool, agent, model, is_test) WHERE erased_at IS NULL',
    );
    await runner.query('DROP INDEX CONCURRENTLY IF EXISTS calls_newest');
    await createIndexConcurrently(
      runner,
      'calls_by_status',
      `calls (tenant_id, status, created_at, id, tool, agent, model) WHERE status <> 'succeeded' AND erased_at IS NULL`,
    );
    await runner.query('DROP INDEX CONCURRENTLY IF EXISTS calls_unsuccessful');
    await createIndexConcurrently(
      runner,
      'calls_by_error',
      'calls (tenant_id, error_code, created_at, id, tool, agent, model) WHERE error_code IS NOT NULL',
    );
  }
}
