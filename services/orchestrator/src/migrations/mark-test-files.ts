import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class MarkTestFiles1799500000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE files ADD COLUMN is_test boolean NOT NULL DEFAULT false');
  }
}
