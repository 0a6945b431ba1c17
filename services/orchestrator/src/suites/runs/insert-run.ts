import { derivedId, type SuiteCase, ToolbusError, type WorkContext } from '#contracts';
import { type Queryable, unnest } from '#database';
import { NO_USAGE } from '../../machine/turn-view';
import { CASE_FORMAT, CONTEXT_FORMAT, USAGE_FORMAT } from './formats';

interface Version {
  name: string;
  version?: number;
  created_at?: string;
}

export interface NewRun {
  id: string;
  fingerprint?: string;
  context: WorkContext;
  suite: Version;
  agent: Required<Version>;
  model?: string;
  repeats: number;
  cases: SuiteCase[];
}

const INSERT_RUN = `
  INSERT INTO suite_runs (id, tenant_id, fingerprint, context, suite, suite_version, suite_created_at, agent,
    agent_version, agent_created_at, model, repeats, total, usage)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING RETURNING id`;

const CASES = unnest<{ position: number; user_id?: string; name: string; definition: string }>('given', {
  position: 'int',
  user_id: 'text',
  name: 'text',
  definition: 'text',
});
const INSERT_CASES = `
  INSERT INTO suite_run_cases (run_id, tenant_id, position, user_id, name, definition)
  SELECT $1, $2, * FROM ${CASES.sql(3)}`;

const TRIALS = unnest<{ id: string; position: number; repeat: number }>('given', {
  id: 'uuid',
  position: 'int',
  repeat: 'int',
});
const INSERT_TRIALS = `
  INSERT INTO suite_trials (run_id, tenant_id, id, position, repeat) SELECT $1, $2, * FROM ${TRIALS.sql(3)}`;

/** Copies the cases, so that the run keeps them whatever is saved meanwhile. Throws `conflict` where the id is taken. */
export async function insertRun(transaction: Queryable, run: NewRun): Promise<void> {
  const { id, context, suite, agent, repeats, cases } = run;
  const key = [id, context.tenant_id];
  const inserted = await transaction.query(INSERT_RUN, [
    ...key,
    run.fingerprint,
    CONTEXT_FORMAT.write(context),
    suite.name,
    suite.version,
    suite.created_at,
    agent.name,
    agent.version,
    agent.created_at,
    run.model,
    repeats,
    cases.length * repeats,
    USAGE_FORMAT.write(NO_USAGE),
  ]);
  if (inserted.length === 0) throw new ToolbusError('conflict', 'The run has been accepted already.');

  const caseRows = cases.map((each, position) => ({
    position,
    user_id: each.user,
    name: each.name,
    definition: CASE_FORMAT.write(each),
  }));
  await transaction.query(INSERT_CASES, [...key, ...CASES.parameters(caseRows)]);
  // The id of an expired run can be used again, while conversations of its trials may still be there.
  const seed = derivedId(id, 'trials', Date.now());
  const trialRows = cases.flatMap((_, position) =>
    Array.from({ length: repeats }, (_, repeat) => ({
      id: derivedId(seed, position, repeat),
      position,
      repeat,
    })),
  );
  await transaction.query(INSERT_TRIALS, [...key, ...TRIALS.parameters(trialRows)]);
}
