import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateOnceKeys1798700000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE once_keys (
        tenant_id uuid NOT NULL,
        digest text NOT NULL,
        -- A digest of the holder's arguments.
        request text NOT NULL,
        open_call_id uuid,
        ended_call_id uuid,
        -- When the ended call lets go of the key. Infinity while its outcome is unknown.
        expires_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, digest)
      );
      CREATE INDEX once_keys_expiring ON once_keys (expires_at) WHERE open_call_id IS NULL;

      ALTER TABLE calls ADD COLUMN retry_of uuid, ADD COLUMN repeat_of uuid, ADD COLUMN resolution text`);
  }
}
