import { Injectable } from '@nestjs/common';
import { type AnswerTestCall, notFound, type PayloadOf, type ReplyOf } from '#contracts';
import { Database } from '#database';
import { ownValue } from '#json';
import { matchesCall } from '../checking/arguments';
import type { TrialKey } from './trial';
import { TrialRows } from './trial-rows';

type Request = PayloadOf<typeof AnswerTestCall>;

const LOCK_TRIAL = 'SELECT FROM suite_trials WHERE id = $1 AND check_at IS NOT NULL FOR NO KEY UPDATE';
const USED = 'SELECT DISTINCT result FROM suite_trial_calls WHERE trial_id = $1 AND result IS NOT NULL';
const RECORD = `
  INSERT INTO suite_trial_calls AS earlier (trial_id, call_id, result, idempotent) VALUES ($1, $2, $3, $4)
  ON CONFLICT (trial_id, call_id) DO UPDATE SET result = earlier.result RETURNING result`;
const IDEMPOTENT = 'SELECT call_id FROM suite_trial_calls WHERE trial_id = $1 AND idempotent';

/** Says what a trial's case has for a call. A call keeps its result, however often the executor asks. */
@Injectable()
export class CallAnswers {
  constructor(
    private readonly database: Database,
    private readonly trials: TrialRows,
  ) {}

  async answer(request: Request): Promise<ReplyOf<typeof AnswerTestCall>> {
    const trial = await this.trials.find({ tenantId: request.tenant_id, id: request.test.trial_id });
    if (!trial?.testCase) throw notFound('running trial', request.test.trial_id);
    const { results = [], approvals } = trial.testCase;
    const approved = !request.needs_approval || ownValue(approvals, request.tool) !== false;
    const matching = results.flatMap((result, index) => (matchesCall(result, request) ? [index] : []));
    const chosen = await this.choose(request, approved ? matching : []);
    return { approved, result: chosen === undefined ? undefined : results[chosen] };
  }

  /** The ids of its calls that are harmless to repeat. */
  async idempotentCallsOf({ id }: TrialKey): Promise<Set<string>> {
    const rows = await this.database.query<{ call_id: string }>(IDEMPOTENT, [id]);
    return new Set(rows.map(({ call_id }) => call_id));
  }

  /** The first of the matching results that no call has had, or else the last. */
  private choose({ test, call_id, idempotent }: Request, matching: number[]): Promise<number | undefined> {
    return this.database.transaction(async (transaction) => {
      if ((await transaction.query(LOCK_TRIAL, [test.trial_id])).length === 0) return undefined;
      const rows =
        matching.length > 1 ? await transaction.query<{ result: number }>(USED, [test.trial_id]) : [];
      const used = new Set(rows.map(({ result }) => result));
      const next = matching.find((index) => !used.has(index)) ?? matching.at(-1);
      const values = [test.trial_id, call_id, next, idempotent];
      const [recorded] = await transaction.query<{ result: number | null }>(RECORD, values);
      return recorded?.result ?? undefined;
    });
  }
}
