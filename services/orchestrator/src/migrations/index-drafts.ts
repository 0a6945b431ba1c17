import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class IndexDrafts1798230000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      `CREATE INDEX conversations_of_drafts ON conversations (created_at) WHERE kind = 'draft'`,
    );
  }
}
