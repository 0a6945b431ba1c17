import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class AddToolTags1799000000100 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    // No earlier tool has tags, so nothing is filled in.
    await runner.query('ALTER TABLE definitions ADD tags text[], ADD revision bigint NOT NULL DEFAULT 0');
  }
}
