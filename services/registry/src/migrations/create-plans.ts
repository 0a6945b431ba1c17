import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreatePlans1798270000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- The configuration as the registry that started last had it, and the plans that have left it.
      CREATE TABLE plans (
        name text COLLATE "C" PRIMARY KEY,
        settings text NOT NULL,
        retired boolean NOT NULL DEFAULT false
      );
      INSERT INTO plans VALUES ('starter', '{"custom_tools":3}'), ('builder', '{}'), ('master', '{}');

      ALTER TABLE tenants
        ALTER plan TYPE text COLLATE "C",
        ADD FOREIGN KEY (plan) REFERENCES plans,
        ADD stripe_customer_id text,
        ADD stripe_linked_at timestamptz,
        -- From its subscriptions, so that authenticating needs no look at them.
        ADD subscribers text;

      CREATE TABLE plan_periods (
        tenant_id uuid NOT NULL REFERENCES tenants,
        position bigint GENERATED ALWAYS AS IDENTITY,
        since timestamptz NOT NULL,
        plan text NOT NULL,
        monthly_fee_micros bigint NOT NULL,
        PRIMARY KEY (tenant_id, position)
      );
      INSERT INTO plan_periods (tenant_id, since, plan, monthly_fee_micros)
      SELECT id, created_at, plan, 0 FROM tenants;
    `);
  }
}
