import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateRegistry1798200000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE tenants (
        id uuid PRIMARY KEY,
        name text NOT NULL,
        plan text NOT NULL,
        limits text NOT NULL,
        revision bigint NOT NULL DEFAULT 0,
        created_at timestamptz NOT NULL
      );

      CREATE TABLE api_keys (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL REFERENCES tenants,
        name text,
        scopes text[] NOT NULL,
        created_at timestamptz NOT NULL,
        revoked_at timestamptz
      );
      CREATE INDEX ON api_keys (tenant_id, id);

      CREATE TABLE bearers (
        sha256 text PRIMARY KEY,
        key_id uuid NOT NULL REFERENCES api_keys,
        conversation_id uuid,
        expires_at timestamptz
      );
      CREATE INDEX ON bearers (expires_at) WHERE expires_at IS NOT NULL;

      CREATE TABLE secrets (
        tenant_id uuid NOT NULL REFERENCES tenants,
        name text COLLATE "C" NOT NULL,
        owner text,
        key_id text NOT NULL,
        sealed bytea NOT NULL,
        updated_at timestamptz NOT NULL,
        expires_at timestamptz,
        PRIMARY KEY (tenant_id, name)
      );
      CREATE INDEX ON secrets (key_id);
      CREATE INDEX ON secrets (expires_at) WHERE expires_at IS NOT NULL;

      CREATE TABLE definitions (
        tenant_id uuid NOT NULL REFERENCES tenants,
        kind text NOT NULL,
        name text COLLATE "C" NOT NULL,
        version integer NOT NULL,
        custom_tool boolean NOT NULL,
        PRIMARY KEY (tenant_id, kind, name)
      );

      CREATE TABLE versions (
        tenant_id uuid NOT NULL,
        kind text NOT NULL,
        name text COLLATE "C" NOT NULL,
        version integer NOT NULL,
        body text NOT NULL,
        created_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, kind, name, version),
        FOREIGN KEY (tenant_id, kind, name) REFERENCES definitions ON DELETE CASCADE
      );

      CREATE TABLE uses (
        tenant_id uuid NOT NULL,
        kind text NOT NULL,
        name text COLLATE "C" NOT NULL,
        used_kind text NOT NULL,
        used_name text NOT NULL,
        PRIMARY KEY (tenant_id, kind, name, used_kind, used_name),
        FOREIGN KEY (tenant_id, kind, name) REFERENCES definitions ON DELETE CASCADE
      );
      CREATE INDEX ON uses (tenant_id, used_kind, used_name);

      CREATE TABLE receipts (
        tenant_id uuid NOT NULL REFERENCES tenants,
        request_id uuid NOT NULL,
        reply text NOT NULL,
        expires_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, request_id)
      );
      CREATE INDEX ON receipts (expires_at);
    `);
  }
}
