import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateImports1798230000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE imports (
        tenant_id uuid NOT NULL REFERENCES tenants,
        name text COLLATE "C" NOT NULL,
        source text NOT NULL,
        refreshed_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, name)
      );

      CREATE TABLE imported_tools (
        tenant_id uuid NOT NULL,
        kind text NOT NULL,
        name text COLLATE "C" NOT NULL,
        import text COLLATE "C" NOT NULL,
        operation text NOT NULL,
        generated text NOT NULL,
        PRIMARY KEY (tenant_id, name),
        FOREIGN KEY (tenant_id, kind, name) REFERENCES definitions ON DELETE CASCADE,
        FOREIGN KEY (tenant_id, import) REFERENCES imports ON DELETE CASCADE
      );
      CREATE INDEX ON imported_tools (tenant_id, import);
    `);
  }
}
