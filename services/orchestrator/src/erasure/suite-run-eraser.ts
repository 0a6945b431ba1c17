import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database, deleteBatchSql, type Queryable } from '#database';
import { Lifecycle } from '#runtime';
import { recount } from '../suites/runs/recount';
import { RunChanges } from '../suites/runs/run-changes';

const CASES_IN_BATCH = 50;
/** Each takes up to 5,000 trials with it. */
const RUNS_IN_BATCH = 10;
const SWEEPS_BETWEEN_RUNS = 20;

const CASES_OF_USER = `
  SELECT run_id, position FROM suite_run_cases cases JOIN suite_runs runs ON runs.id = run_id
  WHERE cases.tenant_id = $1 AND user_id = $2 AND created_at <= $3 ORDER BY finished_at DESC LIMIT ${CASES_IN_BATCH}`;

const OF_CASES = 'run_id = $1 AND position = ANY ($2::int[])';
const EMPTY_CASES = `UPDATE suite_run_cases SET user_id = NULL, name = NULL, definition = NULL WHERE ${OF_CASES}`;
const END_TRIALS = `
  UPDATE suite_trials SET status = 'error' WHERE ${OF_CASES} AND status IN ('queued', 'running') RETURNING id`;
const EMPTY_TRIALS = `UPDATE suite_trials SET findings = NULL, progress = NULL WHERE ${OF_CASES}`;

// The runs that are under way come first, so that they start no more trials.
const DELETE_OF_TENANT = `
  DELETE FROM suite_runs WHERE id = ANY (ARRAY(
    SELECT id FROM suite_runs WHERE tenant_id = $1 ORDER BY finished_at DESC LIMIT ${RUNS_IN_BATCH} FOR UPDATE))
  RETURNING id`;

const EXPIRE = deleteBatchSql(
  'suite_runs',
  `finished_at < now() - $1::float8 * interval '1 day'
    AND id NOT IN (SELECT run_id FROM suite_trials WHERE check_at IS NOT NULL)`,
  RUNS_IN_BATCH,
  'FOR UPDATE SKIP LOCKED',
);

/** Erases what suites' runs hold of a user or a tenant, and expires old runs. Their conversations go as others do. */
@Injectable()
export class SuiteRunEraser {
  constructor(
    private readonly database: Database,
    private readonly runs: RunChanges,
    lifecycle: Lifecycle,
    { retentionDays, sweepMs }: Config,
  ) {
    if (retentionDays === undefined) return;
    lifecycle.every('expire suite runs', sweepMs * SWEEPS_BETWEEN_RUNS, async () => {
      return (await database.query(EXPIRE, [retentionDays])).length === RUNS_IN_BATCH;
    });
  }

  /** Gives true once none of the user's cases is left. An emptied case keeps its outcome, so that no run turns into a pass. */
  async eraseSomeOfUser(tenantId: string, user: string, cutoff = 'infinity'): Promise<boolean> {
    const cases = await this.database.query<{ run_id: string; position: number }>(CASES_OF_USER, [
      tenantId,
      user,
      cutoff,
    ]);
    if (cases.length === 0) return true;
    await this.runs.apply(tenantId, async (transaction) => {
      const ended: string[] = [];
      for (const runId of new Set(cases.map(({ run_id }) => run_id))) {
        const positions = cases.flatMap(({ run_id, position }) => (run_id === runId ? [position] : []));
        if (await emptyCases(transaction, runId, positions)) ended.push(runId);
      }
      return ended;
    });
    return cases.length < CASES_IN_BATCH;
  }

  /** Gives true once no run is left. */
  async eraseSomeOfTenant(tenantId: string): Promise<boolean> {
    let deleted = 0;
    await this.runs.apply(tenantId, async (transaction) => {
      deleted = (await transaction.query(DELETE_OF_TENANT, [tenantId])).length;
      return [];
    });
    return deleted < RUNS_IN_BATCH;
  }
}

/** Gives true if that has ended the run. */
async function emptyCases(transaction: Queryable, runId: string, positions: number[]): Promise<boolean> {
  await transaction.query(EMPTY_CASES, [runId, positions]);
  const stopped = await transaction.query(END_TRIALS, [runId, positions]);
  await transaction.query(EMPTY_TRIALS, [runId, positions]);
  return stopped.length > 0 && recount(transaction, runId, stopped.length, positions);
}
