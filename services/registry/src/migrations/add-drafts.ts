import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class AddDrafts1799100000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    // Every earlier version has served, so nothing is filled in.
    await runner.query(`
      ALTER TABLE definitions ALTER version DROP NOT NULL, ADD pending_draft integer;
      ALTER TABLE versions ADD draft_digest text;
    `);
  }
}
