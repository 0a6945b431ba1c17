import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class AddUsersToCalls1798900000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE calls
        ADD COLUMN user_id text COLLATE "C",
        -- What its user must connect, while it awaits that.
        ADD COLUMN connector text,
        -- The tools and agents that it belongs to, as in "tools:refund agents:support".
        ADD COLUMN via text`);
  }
}
