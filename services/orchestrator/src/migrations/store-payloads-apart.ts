import type { QueryRunner } from 'typeorm';
import { blockFormat1Writes, type Migration } from '#database';

/** Format 2. The JSON in existing rows is upgraded when it is read. */
export class StorePayloadsApart1798600000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await blockFormat1Writes(runner);
    await runner.query(`
      CREATE TABLE payloads (
        conversation_id uuid NOT NULL,
        id integer NOT NULL,
        payload text NOT NULL,
        PRIMARY KEY (conversation_id, id)
      );

      CREATE TABLE setups (
        tenant_id uuid NOT NULL,
        digest text NOT NULL,
        used_at timestamptz NOT NULL,
        setup text NOT NULL,
        PRIMARY KEY (tenant_id, digest)
      );
      CREATE INDEX setups_by_use ON setups (used_at);

      -- The event that holds the finished turn. In format 1, finished_turn has a copy instead.
      ALTER TABLE turns ADD COLUMN finished_event integer;
    `);
  }
}
