import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

export class AddUsers1798900000000 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    // `first_agent` is null until a hand-off. With `has_own_tools`, it decides which keys list the conversation.
    await runner.query(`
      ALTER TABLE conversations
        ADD COLUMN IF NOT EXISTS user_id text COLLATE "C",
        ADD COLUMN IF NOT EXISTS first_agent text,
        ADD COLUMN IF NOT EXISTS has_own_tools boolean NOT NULL DEFAULT false`);
    await createIndexConcurrently(
      runner,
      'conversations_by_user',
      'conversations (tenant_id, user_id, kind, created_at, id) WHERE user_id IS NOT NULL',
    );
  }
}
