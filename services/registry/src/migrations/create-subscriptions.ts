import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateSubscriptions1798270000002 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE subscriptions (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL REFERENCES tenants,
        url text NOT NULL,
        events text[] NOT NULL,
        name text,
        enabled boolean NOT NULL,
        gone_at timestamptz,
        created_at timestamptz NOT NULL
      );
      CREATE INDEX ON subscriptions (tenant_id, id);

      CREATE INDEX tenants_with_subscribers ON tenants (id) WHERE subscribers IS NOT NULL;
      CREATE INDEX tenants_with_stripe ON tenants (id) WHERE stripe_customer_id IS NOT NULL;
    `);
  }
}
