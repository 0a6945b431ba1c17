import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

export class IndexIdleConversations1798600000002 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await createIndexConcurrently(
      runner,
      'conversations_idle',
      'conversations (updated_at) WHERE sweep_at IS NULL',
    );
  }
}
