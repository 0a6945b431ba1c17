import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Bus } from '#bus';
import { Config } from '#config';
import type { CaseStatus, SuiteCase } from '#contracts';
import { Database } from '#database';
import { CASE_FORMAT, CONTEXT_FORMAT, PROGRESS_FORMAT } from '../runs/formats';
import { NO_PROGRESS, type Progress, type Trial, type TrialKey } from './trial';

const CACHE_CHARS = 16 * 1024 * 1024;

interface Row {
  run_id: string;
  position: number;
  status: CaseStatus;
  revision: number;
  progress: string | null;
  holds_slot: boolean;
  is_overdue: boolean | null;
  is_erased: boolean;
  case_count: number;
  context: string;
  agent: string;
  agent_version: number;
  agent_created_at: Date;
  model: string | null;
  created_at: Date;
}

const FIND = `
  SELECT run_id, position, trials.status, revision, progress, check_at IS NOT NULL AS holds_slot,
    progressed_at < now() - $3::int * interval '1 ms' AS is_overdue, name IS NULL AS is_erased,
    total / repeats AS case_count, context, agent, agent_version, agent_created_at, model, created_at
  FROM suite_trials trials JOIN suite_run_cases USING (run_id, position) JOIN suite_runs runs ON runs.id = run_id
  WHERE trials.id = $2 AND trials.tenant_id = $1`;

const READ_CASE = 'SELECT definition FROM suite_run_cases WHERE run_id = $1 AND position = $2';

const SAVE_PROGRESS = `
  UPDATE suite_trials SET progress = $3, revision = revision + 1, progressed_at = now()
  WHERE id = $1 AND revision = $2 AND status = 'running'`;

const CLAIM_DUE = `
  UPDATE suite_trials SET check_at = now() + $2::int * interval '1 ms'
  WHERE id = ANY (ARRAY(
    SELECT id FROM suite_trials WHERE check_at <= now() ORDER BY check_at LIMIT $1 FOR UPDATE SKIP LOCKED))
  RETURNING id, tenant_id AS "tenantId"`;

@Injectable()
export class TrialRows {
  /** A case can take megabytes, and is needed for each of its turns and calls. */
  private readonly cases = new LRUCache<string, SuiteCase>({ maxSize: CACHE_CHARS });

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly config: Config,
  ) {}

  async find({ tenantId, id }: TrialKey): Promise<Trial | undefined> {
    const [row] = await this.database.query<Row>(FIND, [tenantId, id, this.config.testTurnTimeoutMs]);
    if (!row) return undefined;
    const testCase = row.status === 'running' ? await this.caseOf(row) : undefined;
    const now = testCase?.now && new Date(testCase.now).toISOString();
    const test = { run_id: row.run_id, trial_id: id, now };
    return {
      tenantId,
      id,
      runId: row.run_id,
      position: row.position,
      status: row.status,
      revision: row.revision,
      progress: row.progress ? PROGRESS_FORMAT.read(row.progress) : NO_PROGRESS,
      holdsSlot: row.holds_slot,
      isOverdue: row.is_overdue === true,
      isErased: row.is_erased,
      testCase,
      caseCount: row.case_count,
      context: { ...CONTEXT_FORMAT.read(row.context), user: testCase?.user, test },
      agent: row.agent,
      pin: {
        version: row.agent_version,
        createdAt: row.agent_created_at.toISOString(),
        model: row.model ?? undefined,
      },
    };
  }

  /** Does nothing where the trial has gone on, or been stopped, since it was read. */
  async saveProgress({ id, revision }: Trial, progress: Progress): Promise<void> {
    await this.database.query(SAVE_PROGRESS, [id, revision, PROGRESS_FORMAT.write(progress)]);
  }

  async noteConversation({ tenantId, id }: TrialKey): Promise<void> {
    const sql = 'UPDATE suite_trials SET has_conversation = true WHERE id = $1 AND NOT has_conversation';
    await this.database.query(sql, [id]);
    this.bus.hint(tenantId, 'suite_runs');
  }

  /** Takes the trials that are due for a check, and puts off their next one. */
  claimDue(limit: number): Promise<TrialKey[]> {
    return this.database.query<TrialKey>(CLAIM_DUE, [limit, this.config.sweepMs]);
  }

  private async caseOf({ run_id, position, created_at }: Row): Promise<SuiteCase | undefined> {
    // The id of an expired run can be used again.
    const key = `${run_id} ${created_at.getTime()} ${position}`;
    const cached = this.cases.get(key);
    if (cached) return cached;
    const [row] = await this.database.query<{ definition: string | null }>(READ_CASE, [run_id, position]);
    if (!row?.definition) return undefined;
    const testCase = CASE_FORMAT.read(row.definition);
    this.cases.set(key, testCase, { size: row.definition.length });
    return testCase;
  }
}
