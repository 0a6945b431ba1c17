import type { Config } from '#config';
import type { Queryable } from '#database';
import type { TrialKey } from '../trials/trial';

const IN_SLOTS = 'suite_trials WHERE tenant_id = $1 AND check_at IS NOT NULL';

// The run with the fewest trials under way goes first, and among equals the one that has waited longest.
const START_NEXT = `
  WITH next AS (
    SELECT queued.id, runs.id AS run_id FROM suite_runs runs, LATERAL (
      SELECT id FROM suite_trials WHERE run_id = runs.id AND status = 'queued' ORDER BY repeat, position LIMIT 1
    ) queued
    WHERE runs.tenant_id = $1 AND runs.status = 'running' AND (SELECT count(*) FROM ${IN_SLOTS}) < $2
    ORDER BY (SELECT count(*) FROM ${IN_SLOTS} AND run_id = runs.id), served_at NULLS FIRST, created_at
    LIMIT 1
  ), served AS (
    UPDATE suite_runs SET served_at = clock_timestamp() WHERE id = (SELECT run_id FROM next)
  )
  UPDATE suite_trials SET status = 'running', progressed_at = now(), check_at = now() + $3::int * interval '1 ms'
  WHERE id = (SELECT id FROM next) RETURNING id, tenant_id AS "tenantId"`;

/** Starts queued trials while the tenant has a free slot. The transaction holds the tenant's lock. */
export async function fillSlots(
  transaction: Queryable,
  tenantId: string,
  { testConcurrency, sweepMs }: Config,
): Promise<TrialKey[]> {
  const started: TrialKey[] = [];
  for (;;) {
    const [trial] = await transaction.query<TrialKey>(START_NEXT, [tenantId, testConcurrency, sweepMs]);
    if (!trial) return started;
    started.push(trial);
  }
}
