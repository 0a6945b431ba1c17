import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateSchedules1799800000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE schedule_timers (
        tenant_id uuid NOT NULL,
        kind text NOT NULL DEFAULT 'schedule',
        name text COLLATE "C" NOT NULL,
        -- The current version, with what a claim needs of it.
        version integer NOT NULL,
        type text NOT NULL,
        cron text NOT NULL,
        time_zone text NOT NULL,
        -- When the cron and the zone took effect. None of their times before it is due.
        timed_since timestamptz NOT NULL,
        -- The first due time that has no row in schedule_runs. Null while the schedule is paused.
        next_at timestamptz,
        -- When a replica is to claim it: next_at, the end of its lease, or the next try at a start.
        wake_at timestamptz,
        lease uuid,
        PRIMARY KEY (tenant_id, name),
        FOREIGN KEY (tenant_id, kind, name) REFERENCES definitions ON DELETE CASCADE
      );
      CREATE INDEX ON schedule_timers (wake_at, tenant_id) WHERE wake_at IS NOT NULL;

      CREATE TABLE schedule_runs (
        tenant_id uuid NOT NULL,
        kind text NOT NULL DEFAULT 'schedule',
        name text COLLATE "C" NOT NULL,
        due_at timestamptz NOT NULL,
        version integer NOT NULL,
        type text NOT NULL,
        -- Of the request that starts the work, and so of the work.
        id uuid NOT NULL,
        claimed_at timestamptz NOT NULL,
        is_started boolean NOT NULL DEFAULT false,
        -- For work that has started, the last one that was seen.
        status text NOT NULL DEFAULT 'starting',
        error text,
        PRIMARY KEY (tenant_id, name, due_at),
        FOREIGN KEY (tenant_id, kind, name, version) REFERENCES versions ON DELETE CASCADE
      );

      -- The versions of schedules that name a user.
      CREATE TABLE schedule_users (
        tenant_id uuid NOT NULL,
        kind text NOT NULL DEFAULT 'schedule',
        name text COLLATE "C" NOT NULL,
        version integer NOT NULL,
        user_id text COLLATE "C" NOT NULL,
        PRIMARY KEY (tenant_id, name, version),
        FOREIGN KEY (tenant_id, kind, name, version) REFERENCES versions ON DELETE CASCADE
      );
      CREATE INDEX ON schedule_users (tenant_id, user_id);

      -- An erasure has a new step, for schedules.
      UPDATE erasures SET step = 0;
    `);
  }
}
