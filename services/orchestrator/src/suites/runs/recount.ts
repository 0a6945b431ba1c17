import type { CaseStatus } from '#contracts';
import type { Queryable } from '#database';
import { caseStatusOf } from './statuses';

const TRIALS = `
  SELECT position, array_agg(status) AS statuses FROM suite_trials
  WHERE run_id = $1 AND ($2::int[] IS NULL OR position = ANY ($2)) GROUP BY position`;

// A case can take megabytes, and is needed only until its trials have ended.
const UPDATE_CASES = `
  UPDATE suite_run_cases cases
  SET status = given.status, definition = CASE WHEN given.status IN ('queued', 'running') THEN definition END
  FROM unnest($2::int[], $3::text[]) AS given (position, status)
  WHERE run_id = $1 AND cases.position = given.position`;

const UPDATE_COUNTS = `
  UPDATE suite_runs SET done = done + $2, (passed, failed, errors) = (
    SELECT count(*) FILTER (WHERE status = 'passed'), count(*) FILTER (WHERE status = 'failed'),
      count(*) FILTER (WHERE status = 'error')
    FROM suite_run_cases WHERE run_id = $1)
  WHERE id = $1`;

const END_IF_DONE = `
  UPDATE suite_runs SET finished_at = clock_timestamp(),
    status = CASE WHEN failed > 0 THEN 'failed' WHEN errors > 0 THEN 'error' ELSE 'passed' END
  WHERE id = $1 AND status = 'running' AND done = total RETURNING id`;

/**
 * Brings a run up to date after `decided` more of its trials have an outcome. Only the cases at `positions` have
 * changed, if given. Gives true if that has ended the run.
 */
export async function recount(
  transaction: Queryable,
  runId: string,
  decided: number,
  positions?: number[],
): Promise<boolean> {
  const cases = await transaction.query<{ position: number; statuses: CaseStatus[] }>(TRIALS, [
    runId,
    positions,
  ]);
  await transaction.query(UPDATE_CASES, [
    runId,
    cases.map(({ position }) => position),
    cases.map(({ statuses }) => caseStatusOf(statuses)),
  ]);
  await transaction.query(UPDATE_COUNTS, [runId, decided]);
  return (await transaction.query(END_IF_DONE, [runId])).length > 0;
}
