import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateAuditLog1798900000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE audit_entries (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
        at timestamptz(3) NOT NULL,
        action text COLLATE "C" NOT NULL,
        target text COLLATE "C" NOT NULL,
        key_id uuid,
        key_name text,
        actor text COLLATE "C",
        user_digest text COLLATE "C",
        details text
      );
      CREATE INDEX ON audit_entries (tenant_id, at, id);
      CREATE INDEX ON audit_entries (tenant_id, action, at, id);
      CREATE INDEX ON audit_entries (tenant_id, target, at, id);
      CREATE INDEX ON audit_entries (tenant_id, key_id, at, id);
      CREATE INDEX ON audit_entries (tenant_id, actor, at, id) WHERE actor IS NOT NULL;
      CREATE INDEX ON audit_entries (tenant_id, user_digest, at, id) WHERE user_digest IS NOT NULL;

      ALTER TABLE versions ADD created_by text;

      ALTER TABLE api_keys ADD tools text[], ADD agents text[], ADD user_id text COLLATE "C";
      CREATE INDEX ON api_keys (tenant_id, user_id) WHERE user_id IS NOT NULL;
    `);
  }
}
