import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';
import { INSIGHT_TABLES } from '#insights';

export class CreateInsights1799400000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(INSIGHT_TABLES);
    await runner.query(`
      ALTER TABLE calls
        ADD COLUMN agent text,
        ADD COLUMN model text,
        ADD COLUMN is_test boolean NOT NULL DEFAULT false,
        ADD COLUMN error_code text,
        -- One on each line, as a JSON string.
        ADD COLUMN refused_parameters text`);
  }
}
