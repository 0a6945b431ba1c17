import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateSuiteRuns1799300000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    // A trial has a `check_at` for as long as it holds one of its tenant's slots.
    await runner.query(`
      CREATE TABLE suite_runs (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        fingerprint text,
        context text NOT NULL,
        suite text NOT NULL,
        suite_version integer,
        suite_created_at timestamptz,
        agent text NOT NULL,
        agent_version integer NOT NULL,
        agent_created_at timestamptz NOT NULL,
        model text,
        repeats integer NOT NULL,
        status text NOT NULL DEFAULT 'running',
        passed integer NOT NULL DEFAULT 0,
        failed integer NOT NULL DEFAULT 0,
        errors integer NOT NULL DEFAULT 0,
        done integer NOT NULL DEFAULT 0,
        total integer NOT NULL,
        usage text NOT NULL,
        served_at timestamptz,
        created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        finished_at timestamptz
      );
      CREATE INDEX suite_runs_by_tenant ON suite_runs (tenant_id, created_at, id);
      CREATE INDEX suite_runs_by_suite ON suite_runs (tenant_id, suite, created_at, id);
      CREATE INDEX suite_runs_running ON suite_runs (tenant_id) WHERE status = 'running';
      CREATE INDEX suite_runs_by_end ON suite_runs (finished_at);

      CREATE TABLE suite_run_cases (
        run_id uuid NOT NULL REFERENCES suite_runs ON DELETE CASCADE,
        position integer NOT NULL,
        tenant_id uuid NOT NULL,
        user_id text COLLATE "C",
        name text,
        definition text,
        status text NOT NULL DEFAULT 'queued',
        PRIMARY KEY (run_id, position)
      );
      CREATE INDEX suite_run_cases_by_user ON suite_run_cases (tenant_id, user_id) WHERE user_id IS NOT NULL;

      CREATE TABLE suite_trials (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        run_id uuid NOT NULL REFERENCES suite_runs ON DELETE CASCADE,
        position integer NOT NULL,
        repeat integer NOT NULL,
        status text NOT NULL DEFAULT 'queued',
        revision integer NOT NULL DEFAULT 0,
        progress text,
        findings text,
        has_conversation boolean NOT NULL DEFAULT false,
        progressed_at timestamptz,
        check_at timestamptz
      );
      CREATE INDEX suite_trials_by_case ON suite_trials (run_id, position);
      CREATE INDEX suite_trials_queued ON suite_trials (run_id, repeat, position) WHERE status = 'queued';
      CREATE INDEX suite_trials_to_check ON suite_trials (check_at) WHERE check_at IS NOT NULL;
      CREATE INDEX suite_trials_in_slots ON suite_trials (tenant_id) WHERE check_at IS NOT NULL;

      CREATE TABLE suite_trial_calls (
        trial_id uuid NOT NULL REFERENCES suite_trials ON DELETE CASCADE,
        call_id uuid NOT NULL,
        result integer,
        idempotent boolean NOT NULL,
        PRIMARY KEY (trial_id, call_id)
      );
    `);
  }
}
