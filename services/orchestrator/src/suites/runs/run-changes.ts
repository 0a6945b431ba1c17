import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { KeyedQueue } from '#concurrency';
import { Config } from '#config';
import { SuiteRunEnded, TrialChanged, type TurnUsage } from '#contracts';
import { Database, type Queryable } from '#database';
import { Lifecycle } from '#runtime';
import { addUsage } from '../../machine/turn-view';
import { fitFindings, type TrialEnd } from '../checking/findings';
import type { Trial, TrialKey } from '../trials/trial';
import { fillSlots } from './fill-slots';
import { FINDINGS_FORMAT, USAGE_FORMAT } from './formats';
import { insertRun, type NewRun } from './insert-run';
import { recount } from './recount';

const LOCK_TENANT = `SELECT pg_advisory_xact_lock(hashtextextended('suite runs ' || $1, 0))`;

const END_TRIAL = `
  UPDATE suite_trials SET status = $3, findings = $4
  WHERE id = $1 AND revision = $2 AND status = 'running' RETURNING id`;

const RELEASE_SLOT = `
  WITH forgotten AS (DELETE FROM suite_trial_calls WHERE trial_id = $1)
  UPDATE suite_trials SET check_at = NULL, progress = NULL WHERE id = $1 AND check_at IS NOT NULL
  RETURNING (SELECT usage FROM suite_runs WHERE id = run_id)`;

const CANCEL_RUN = `
  UPDATE suite_runs SET status = 'cancelled', finished_at = clock_timestamp()
  WHERE id = $2 AND tenant_id = $1 AND status = 'running' RETURNING id`;
const CANCEL_TRIALS = `
  UPDATE suite_trials SET status = 'cancelled' WHERE run_id = $1 AND status IN ('queued', 'running')
  RETURNING id, check_at IS NOT NULL AS holds_slot`;

/** Gives the ids of the runs that it has ended. */
type RunChange = (transaction: Queryable) => Promise<string[]>;

/**
 * The one writer of runs. A tenant's changes take turns, and each hands the slots that it frees to queued trials
 * before it commits, so no crash leaves a run with nothing under way.
 */
@Injectable()
export class RunChanges {
  /** Waiting for the lock in PostgreSQL would take up the connections that real turns need. */
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
  ) {}

  create(run: NewRun): Promise<void> {
    return this.apply(run.context.tenant_id, async (transaction) => {
      await insertRun(transaction, run);
      return (await recount(transaction, run.id, 0, [])) ? [run.id] : [];
    });
  }

  /** With its `usage`, the trial also gives up its slot. Does nothing if it has changed since it was read. */
  endTrial(trial: Trial, { status, ...findings }: TrialEnd, usage: TurnUsage | undefined): Promise<void> {
    const text = FINDINGS_FORMAT.write(fitFindings(findings, trial.caseCount));
    return this.apply(trial.tenantId, async (transaction) => {
      if ((await transaction.query(END_TRIAL, [trial.id, trial.revision, status, text])).length === 0)
        return [];
      if (usage) await releaseSlot(transaction, trial, usage);
      return (await recount(transaction, trial.runId, 1, [trial.position])) ? [trial.runId] : [];
    });
  }

  releaseSlot(trial: Trial, usage: TurnUsage): Promise<void> {
    return this.apply(trial.tenantId, async (transaction) => {
      await releaseSlot(transaction, trial, usage);
      return [];
    });
  }

  /** Gives the trials that were under way, whose conversations have yet to be stopped. */
  async cancel(tenantId: string, id: string): Promise<TrialKey[]> {
    let trials: { id: string; holds_slot: boolean }[] = [];
    await this.apply(tenantId, async (transaction) => {
      if ((await transaction.query(CANCEL_RUN, [tenantId, id])).length === 0) return [];
      trials = await transaction.query(CANCEL_TRIALS, [id]);
      await recount(transaction, id, 0);
      return [id];
    });
    return trials.flatMap((trial) => (trial.holds_slot ? [{ tenantId, id: trial.id }] : []));
  }

  async apply(tenantId: string, change: RunChange): Promise<void> {
    const { ended, started } = await this.queue.run(tenantId, () =>
      this.database.transaction(async (transaction) => {
        await transaction.query(LOCK_TENANT, [tenantId]);
        const ended = await change(transaction);
        return { ended, started: await fillSlots(transaction, tenantId, this.config) };
      }),
    );
    this.bus.hint(tenantId, 'suite_runs');
    for (const id of ended) this.bus.broadcast(SuiteRunEnded, id, {});
    for (const { id } of started)
      this.lifecycle.track(this.bus.publish(TrialChanged, { tenant_id: tenantId, trial_id: id }));
  }
}

async function releaseSlot(transaction: Queryable, { id, runId }: Trial, usage: TurnUsage): Promise<void> {
  const [run] = await transaction.query<{ usage: string }>(RELEASE_SLOT, [id]);
  if (!run) return;
  const sum = USAGE_FORMAT.write(addUsage(USAGE_FORMAT.read(run.usage), usage));
  await transaction.query('UPDATE suite_runs SET usage = $2 WHERE id = $1', [runId, sum]);
}
