import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';
import { INSIGHT_TABLES } from '#insights';

export class CreateInsights1799400000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(INSIGHT_TABLES);
    await runner.query(`
      ALTER TABLE conversations ADD COLUMN suite_run_id uuid;

      -- For the list of all turns. It leaves out those with no created_at.
      ALTER TABLE turns
        ADD COLUMN created_at timestamptz,
        ADD COLUMN status text,
        ADD COLUMN agent text,
        ADD COLUMN model text,
        ADD COLUMN error_code text,
        ADD COLUMN is_test boolean NOT NULL DEFAULT false`);
  }
}
