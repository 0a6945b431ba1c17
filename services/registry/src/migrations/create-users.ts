import type { QueryRunner } from 'typeorm';
import { createIndexConcurrently, type Migration } from '#database';

export class CreateUsers1798900000002 implements Migration {
  transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE tenants
        ADD IF NOT EXISTS deleted_at timestamptz,
        ADD IF NOT EXISTS user_defaults text,
        -- So that authenticating needs no look at user_limits.
        ADD IF NOT EXISTS has_user_limits boolean NOT NULL DEFAULT false;

      CREATE TABLE IF NOT EXISTS user_limits (
        tenant_id uuid NOT NULL REFERENCES tenants,
        user_id text COLLATE "C" NOT NULL,
        limits text NOT NULL,
        PRIMARY KEY (tenant_id, user_id)
      );

      -- Only those that are under way. One without a user is of the whole tenant.
      CREATE TABLE IF NOT EXISTS erasures (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        tenant_id uuid NOT NULL REFERENCES tenants,
        user_id text COLLATE "C",
        step integer NOT NULL DEFAULT 0,
        -- The step leaves a user's work that was created after this.
        cutoff timestamptz NOT NULL,
        -- It has finished once, and is due to be done again.
        is_recheck boolean NOT NULL DEFAULT false,
        lease uuid,
        due_at timestamptz NOT NULL DEFAULT now(),
        created_at timestamptz NOT NULL DEFAULT now(),
        UNIQUE (tenant_id, user_id)
      );
      CREATE INDEX IF NOT EXISTS erasures_due ON erasures (due_at);
    `);
    await createIndexConcurrently(runner, 'bearers_by_key', 'bearers (key_id)');
  }
}
