import { Injectable } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import type { CaseOutcome, CaseStatus, FindLastSuiteRun, ListSuiteRuns, PageOf, PayloadOf } from '#contracts';
import { Id, type SuiteRun, type SuiteRunStatus, type SuiteRunSummary } from '#contracts';
import { Database, decodeCursor, encodeCursor } from '#database';
import { DEFAULT_PAGE_SIZE } from '../../storage/paging';
import { agentConversationOf } from '../trials/trial';
import { FINDINGS_FORMAT, USAGE_FORMAT } from './formats';
import { caseStatusOf, passRateOf } from './statuses';

interface RunRow
  extends
    Pick<SuiteRunSummary, 'id' | 'suite' | 'suite_version' | 'agent' | 'agent_version' | 'repeats'>,
    Pick<SuiteRunSummary, 'passed' | 'failed' | 'errors'> {
  fingerprint: string | null;
  status: SuiteRunStatus;
  model: string | null;
  done: number;
  total: number;
  usage: string;
  created_at: Date;
  finished_at: Date | null;
}

interface TrialRow {
  id: string;
  status: CaseStatus;
  has_conversation: boolean;
}

interface CaseRow {
  /** Null once it has been erased. */
  name: string | null;
  trials: TrialRow[];
  shown: TrialRow & { findings: string | null };
}

const COLUMNS = `id, fingerprint, status, suite, suite_version, agent, agent_version, model, repeats, passed, failed,
  errors, done, total, usage, created_at, finished_at`;

const TRIAL_FIELDS = `'id', id, 'status', status, 'has_conversation', has_conversation`;
const TRIALS_OF_CASE = 'suite_trials WHERE run_id = cases.run_id AND position = cases.position';

// One statement, so that the counts and the cases are of the same moment.
const FIND = `
  SELECT ${COLUMNS}, (
    SELECT coalesce(json_agg(json_build_object(
      'name', name,
      'trials', (SELECT json_agg(json_build_object(${TRIAL_FIELDS}) ORDER BY repeat) FROM ${TRIALS_OF_CASE}),
      'shown', (
        SELECT json_build_object(${TRIAL_FIELDS}, 'findings', findings) FROM (
          SELECT * FROM ${TRIALS_OF_CASE} ORDER BY status <> 'failed', status <> 'error', repeat LIMIT 1) first)
    ) ORDER BY position), '[]')::text FROM suite_run_cases cases WHERE run_id = runs.id) AS cases
  FROM suite_runs runs WHERE tenant_id = $1 AND id = $2`;

// Times are compared in microseconds, which a Date cannot hold.
const LIST = `
  SELECT ${COLUMNS}, (extract(epoch FROM created_at) * 1000000)::bigint AS created_micros FROM suite_runs
  WHERE tenant_id = $1 AND ($2::text IS NULL OR suite = $2) AND ($3::text IS NULL OR agent = $3)
    AND ($4::int IS NULL OR agent_version = $4)
    AND (created_at, id) < (coalesce('epoch'::timestamptz + $5::bigint * interval '1 microsecond', 'infinity'), $6)
  ORDER BY created_at DESC, id DESC LIMIT $7`;

const LAST = `
  SELECT ${COLUMNS} FROM suite_runs
  WHERE tenant_id = $1 AND suite = $2 AND suite_version = $3 AND suite_created_at = $4
    AND agent = $5 AND agent_version = $6 AND agent_created_at = $7 AND model IS NULL
  ORDER BY created_at DESC, id DESC LIMIT 1`;

const Position = Type.Tuple([Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER }), Id]);

const NO_FINDINGS = { reasons: [], differences: [], verdicts: [] };

@Injectable()
export class RunReader {
  constructor(private readonly database: Database) {}

  async find(tenantId: string, id: string): Promise<{ run: SuiteRun; fingerprint?: string } | undefined> {
    const [row] = await this.database.query<RunRow & { cases: string }>(FIND, [tenantId, id]);
    if (!row) return undefined;
    const cases = (JSON.parse(row.cases) as CaseRow[]).map((each, index) => outcomeOf(tenantId, each, index));
    return { run: { ...summaryOf(row), cases }, fingerprint: row.fingerprint ?? undefined };
  }

  async list(
    tenantId: string,
    query: PayloadOf<typeof ListSuiteRuns>['query'],
  ): Promise<PageOf<SuiteRunSummary>> {
    const { limit = DEFAULT_PAGE_SIZE, cursor, suite, agent, agent_version } = query;
    const [micros, id = tenantId] = cursor === undefined ? [] : decodeCursor(cursor, Position);
    const values = [tenantId, suite, agent, agent_version, micros, id, limit + 1];
    const rows = await this.database.query<RunRow & { created_micros: number }>(LIST, values);
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      data: rows.slice(0, limit).map(summaryOf),
      next_cursor: last ? encodeCursor([last.created_micros, last.id]) : null,
    };
  }

  async findLast({
    tenant_id,
    suite,
    agent,
  }: PayloadOf<typeof FindLastSuiteRun>): Promise<SuiteRunSummary | undefined> {
    const versions = [suite, agent].flatMap(({ name, version, created_at }) => [name, version, created_at]);
    const [row] = await this.database.query<RunRow>(LAST, [tenant_id, ...versions]);
    return row && summaryOf(row);
  }
}

function summaryOf(row: RunRow): SuiteRunSummary {
  const { id, status, suite, suite_version, agent, agent_version, repeats, passed, failed, errors } = row;
  return {
    id,
    status,
    suite,
    suite_version,
    agent,
    agent_version,
    model: row.model ?? undefined,
    repeats,
    passed,
    failed,
    errors,
    progress: { done: row.done, total: row.total },
    usage: USAGE_FORMAT.read(row.usage),
    created_at: row.created_at.toISOString(),
    finished_at: row.finished_at?.toISOString(),
  };
}

function outcomeOf(tenantId: string, { name, trials, shown }: CaseRow, index: number): CaseOutcome {
  const statuses = trials.map(({ status }) => status);
  const conversationOf = ({ id, has_conversation }: TrialRow): string | null =>
    has_conversation && name !== null ? agentConversationOf({ tenantId, id }).id : null;
  return {
    name: name ?? `Erased case ${index + 1}`,
    status: caseStatusOf(statuses),
    pass_rate: passRateOf(statuses),
    ...(shown.findings ? FINDINGS_FORMAT.read(shown.findings) : NO_FINDINGS),
    ...(name === null && { reasons: ['The case was erased with its user.'] }),
    conversation_id: conversationOf(shown),
    trials: trials.map((trial) => ({ status: trial.status, conversation_id: conversationOf(trial) })),
  };
}
