import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type AnswerTestCall, notFound, type PayloadOf, type ReplyOf, ToolbusError } from '#contracts';
import { Database } from '#database';
import { ownValue } from '#json';
import { ConversationRows, unlessNotFound } from '../../storage/conversation-rows';
import { matchesCall } from '../checking/arguments';
import type { TrialKey } from './trial';
import { TrialRows } from './trial-rows';

type Request = PayloadOf<typeof AnswerTestCall>;

const ORDER_CHECKS = 40;
const ORDER_CHECK_MS = 25;

const ASKED = 'SELECT call_id FROM suite_trial_calls WHERE trial_id = $1 AND call_id = ANY ($2::uuid[])';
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
    private readonly conversations: ConversationRows,
  ) {}

  async answer(request: Request): Promise<ReplyOf<typeof AnswerTestCall>> {
    const trial = await this.trials.find({ tenantId: request.tenant_id, id: request.test.trial_id });
    if (!trial?.testCase) throw notFound('running trial', request.test.trial_id);
    const { results = [], approvals } = trial.testCase;
    const approved = !request.needs_approval || ownValue(approvals, request.tool) !== false;
    const matching = results.flatMap((result, index) => (matchesCall(result, request) ? [index] : []));
    if (approved && matching.length > 1) await this.waitForEarlierCalls(request);
    const chosen = await this.choose(request, approved ? matching : []);
    return { approved, result: chosen === undefined ? undefined : results[chosen] };
  }

  /** The ids of its calls that are harmless to repeat. */
  async idempotentCallsOf({ id }: TrialKey): Promise<Set<string>> {
    const rows = await this.database.query<{ call_id: string }>(IDEMPOTENT, [id]);
    return new Set(rows.map(({ call_id }) => call_id));
  }

  /** One step's calls can reach different executors. After a short wait, this one's order is left to come again. */
  private async waitForEarlierCalls(request: Request): Promise<void> {
    for (let checks = 0; checks < ORDER_CHECKS; checks++) {
      // An order that is gone belongs to a call that has just ended.
      if (await this.isNext(request).catch(unlessNotFound)) return;
      await sleep(ORDER_CHECK_MS);
    }
    throw new ToolbusError('unavailable', 'An earlier call to this tool has yet to take its result.');
  }

  /** Each call that its conversation made to this tool before it has asked for its result, or has ended. */
  private async isNext({ tenant_id, conversation_id, call_id, tool, test }: Request): Promise<boolean> {
    const stored =
      conversation_id && (await this.conversations.find({ tenantId: tenant_id, id: conversation_id }));
    if (!stored) return true;
    const { state, payloads } = stored;
    const position = state.calls.findIndex(({ id }) => id === call_id);
    if (position <= 0 || state.deletion) return true;
    const earlier = state.calls.slice(0, position);
    const rows = await this.database.query<{ call_id: string }>(ASKED, [
      test.trial_id,
      earlier.map(({ id }) => id),
    ]);
    const asked = new Set(rows.map((row) => row.call_id));
    const orders = await payloads.readAll(earlier.flatMap(({ id, order }) => (asked.has(id) ? [] : [order])));
    return orders.every(({ fields }) => fields.tool_name !== tool);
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
