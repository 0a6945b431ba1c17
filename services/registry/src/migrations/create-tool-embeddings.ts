import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateToolEmbeddings1799000000101 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- Only of the tenants that name a model.
      CREATE TABLE tool_search_settings (
        tenant_id uuid PRIMARY KEY REFERENCES tenants,
        embedding_model text NOT NULL,
        -- The tenant's revision at which all tools were embedded, or the model failed.
        checked_revision bigint NOT NULL DEFAULT -1,
        error text,
        failures integer NOT NULL DEFAULT 0,
        retry_at timestamptz,
        lease uuid,
        leased_until timestamptz NOT NULL DEFAULT now()
      );

      CREATE TABLE tool_embeddings (
        tenant_id uuid NOT NULL,
        kind text NOT NULL DEFAULT 'tool',
        name text COLLATE "C" NOT NULL,
        model_digest text NOT NULL,
        -- That of its row in definitions.
        revision bigint NOT NULL,
        text_digest text NOT NULL,
        -- A byte for each dimension. Empty if the model refused the text.
        vector bytea NOT NULL,
        -- Rises with each write, so that a replica reads only what is new to it.
        sequence bigserial,
        PRIMARY KEY (tenant_id, name),
        FOREIGN KEY (tenant_id, kind, name) REFERENCES definitions ON DELETE CASCADE
      );
      CREATE INDEX ON tool_embeddings (tenant_id, sequence);
    `);
  }
}
