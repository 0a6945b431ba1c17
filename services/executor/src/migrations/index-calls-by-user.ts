import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

export class IndexCallsByUser1798900000001 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await createIndexConcurrently(
      runner,
      'calls_of_user',
      'calls (tenant_id, user_id, created_at, id) WHERE user_id IS NOT NULL',
    );
    await createIndexConcurrently(
      runner,
      'calls_awaiting_connection',
      `calls (tenant_id, user_id, connector) WHERE status = 'awaiting_connection'`,
    );
    await createIndexConcurrently(
      runner,
      'calls_deadlines',
      `calls (due_at) WHERE status IN ('running', 'awaiting_approval', 'awaiting_connection')`,
    );
    await runner.query('DROP INDEX CONCURRENTLY IF EXISTS calls_expiring');
  }
}
