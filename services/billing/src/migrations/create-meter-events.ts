import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

// An event is a stretch of one of a month's totals: from counted_before, as long as its value.
const TABLE = `
  CREATE TABLE meter_events (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant_id uuid NOT NULL,
    month text NOT NULL,
    measure text NOT NULL,
    counted_before numeric NOT NULL,
    value bigint NOT NULL,
    stripe_customer_id text NOT NULL,
    event_name text NOT NULL,
    status text NOT NULL DEFAULT 'pending',
    -- The timestamp that Stripe was given.
    stamped_at timestamptz,
    -- The first and the last request that Stripe may have taken.
    in_doubt_since timestamptz,
    tried_at timestamptz,
    failures integer NOT NULL DEFAULT 0,
    error text,
    lease uuid,
    due_at timestamptz NOT NULL DEFAULT now(),
    created_at timestamptz(3) NOT NULL DEFAULT now(),
    UNIQUE (tenant_id, month, measure, counted_before)
  );
  CREATE INDEX meter_events_pending ON meter_events (stripe_customer_id, event_name) WHERE status = 'pending';
  CREATE INDEX meter_events_open ON meter_events (tenant_id, measure) WHERE status <> 'sent';
  CREATE INDEX meter_events_by_stamp ON meter_events (stripe_customer_id, stamped_at);
  CREATE INDEX meter_events_by_time ON meter_events (created_at, id)`;

export class CreateMeterEvents1798270000004 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLE);
  }
}
