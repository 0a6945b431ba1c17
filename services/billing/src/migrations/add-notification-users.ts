import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

export class AddNotificationUsers1798900000013 implements Migration {
  transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE notifications ADD IF NOT EXISTS user_id text COLLATE "C";

      -- An outbox may deliver an entry twice, and the second time must not bring an erased notification back.
      CREATE TABLE IF NOT EXISTS erased_notifications (
        id uuid PRIMARY KEY,
        erased_at timestamptz NOT NULL DEFAULT now()
      )`);
    await createIndexConcurrently(
      runner,
      'notifications_by_user',
      'notifications (tenant_id, user_id) WHERE user_id IS NOT NULL',
    );
  }
}
