import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';
import { USAGE_OUTBOX_TABLE } from '#usage';

/** Deleting a connector deletes the row, so one that is made again under its name inherits nothing. */
const OF_CONNECTOR = `
  tenant_id uuid NOT NULL,
  kind text NOT NULL DEFAULT 'connector',
  connector text COLLATE "C" NOT NULL,
  FOREIGN KEY (tenant_id, kind, connector) REFERENCES definitions ON DELETE CASCADE`;

export class CreateConnections1798900000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE connections (
        ${OF_CONNECTOR},
        user_id text COLLATE "C" NOT NULL,
        digest text NOT NULL,
        revision uuid NOT NULL,
        key_id text,
        sealed bytea,
        is_renewable boolean NOT NULL DEFAULT false,
        scopes text[],
        expires_at timestamptz,
        refresh_at timestamptz,
        lease_id uuid,
        lease_until timestamptz,
        is_lease_contested boolean NOT NULL DEFAULT false,
        failure text,
        failures integer NOT NULL DEFAULT 0,
        retry_at timestamptz,
        created_at timestamptz NOT NULL DEFAULT now(),
        updated_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (tenant_id, user_id, connector)
      ) WITH (fillfactor = 85);
      CREATE INDEX ON connections (key_id);

      CREATE TABLE connection_links (
        sha256 text PRIMARY KEY,
        ${OF_CONNECTOR},
        user_id text COLLATE "C" NOT NULL,
        key_id text NOT NULL,
        sealed bytea NOT NULL,
        expires_at timestamptz NOT NULL
      );
      CREATE INDEX ON connection_links (tenant_id, user_id, connector);
      CREATE INDEX ON connection_links (key_id);
      CREATE INDEX ON connection_links (expires_at);

      CREATE TABLE consents (
        sha256 text PRIMARY KEY,
        link text NOT NULL REFERENCES connection_links ON DELETE CASCADE,
        tenant_id uuid NOT NULL,
        stage text NOT NULL,
        digest text NOT NULL,
        key_id text NOT NULL,
        sealed bytea NOT NULL,
        expires_at timestamptz NOT NULL
      );
      CREATE INDEX ON consents (link);
      CREATE INDEX ON consents (key_id);
      CREATE INDEX ON consents (expires_at);

      CREATE TABLE client_registrations (
        ${OF_CONNECTOR},
        digest text NOT NULL,
        client_id text,
        key_id text,
        sealed bytea,
        expires_at timestamptz,
        lease_until timestamptz,
        PRIMARY KEY (tenant_id, connector)
      );
      CREATE INDEX ON client_registrations (key_id);

      ${USAGE_OUTBOX_TABLE};
    `);
  }
}
