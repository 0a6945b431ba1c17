import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateSuiteUsers1799200000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- The users who have a case in any version of a suite.
      CREATE TABLE suite_users (
        tenant_id uuid NOT NULL,
        user_id text COLLATE "C" NOT NULL,
        kind text NOT NULL,
        name text COLLATE "C" NOT NULL,
        -- An erasure has taken their cases out of the versions up to this one.
        erased_through integer NOT NULL DEFAULT 0,
        PRIMARY KEY (tenant_id, user_id, name),
        FOREIGN KEY (tenant_id, kind, name) REFERENCES definitions ON DELETE CASCADE
      );
      CREATE INDEX ON suite_users (tenant_id, kind, name);

      -- An erasure has a new step, for suites.
      UPDATE erasures SET step = 0;
    `);
  }
}
