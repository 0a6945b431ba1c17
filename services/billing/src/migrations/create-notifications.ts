import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

const TABLES = `
  CREATE TABLE notifications (
    id uuid PRIMARY KEY,
    tenant_id uuid NOT NULL,
    subscription_id uuid NOT NULL,
    type text NOT NULL,
    -- When the event happened.
    created_at timestamptz(3) NOT NULL,
    -- The same bytes go out at every attempt.
    body text NOT NULL,
    status text NOT NULL DEFAULT 'pending',
    attempts jsonb NOT NULL DEFAULT '[]',
    failures integer NOT NULL DEFAULT 0,
    lease uuid,
    due_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
  );
  CREATE INDEX notifications_due ON notifications (subscription_id, due_at) WHERE status = 'pending';
  CREATE INDEX notifications_by_time ON notifications (tenant_id, created_at, id);
  CREATE INDEX notifications_finished ON notifications (finished_at) WHERE finished_at IS NOT NULL;

  -- What a subscription has been told of a limit. It outlives the notification, which retention may delete.
  CREATE TABLE limit_notices (id uuid PRIMARY KEY, month text NOT NULL);

  -- Limits that have refused work when they were nearly used up.
  CREATE TABLE limit_refusals (
    tenant_id uuid NOT NULL,
    month text NOT NULL,
    name text NOT NULL,
    allowed bigint NOT NULL,
    PRIMARY KEY (tenant_id, month, name, allowed)
  )`;

export class CreateNotifications1798270000003 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }
}
