import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import {
  AnswerTestCall,
  isIdempotent,
  hasCallEnded,
  hasCode,
  isOutage,
  type ReplyOf,
  type TestContext,
} from '#contracts';
import { Lifecycle } from '#runtime';
import { withSchemaBudgetOf } from '#schema';
import { Log } from '#telemetry';
import { withRefusedParameters } from '../admission/refused-parameters';
import { CallChanges, type Changed } from '../calls/call-changes';
import { failureOf, problemsIn } from '../calls/failures';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { end, REJECTED, startAttempt } from '../calls/transitions';
import { isNested } from '../nested/nested-call';
import { NestedCalls } from '../nested/nested-calls';
import { shownArguments } from '../reporting/call-views';
import { endWithCaseResult, endWithoutCaseResult } from './test-outcomes';

const RUN_GONE = { code: 'cancelled', message: "The suite's run no longer exists." };

/**
 * Answers the calls of a suite's run. Each is first stored with its outcome, or as a running workflow, so none is
 * ever queued, awaits a person, or gets as far as a target.
 */
@Injectable()
export class TestCalls {
  constructor(
    private readonly bus: Bus,
    private readonly changes: CallChanges,
    private readonly nested: NestedCalls,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Takes a call that has been validated and not stored. After a crash its order comes again, and gets the same answer. */
  async accept(admitted: StoredCall, test: TestContext): Promise<Changed> {
    const call = hasCallEnded(admitted.status) ? admitted : await this.answerOrFail(admitted, test);
    const created = await this.changes.create(call);
    if (created.call.status === 'running') this.lifecycle.track(this.nested.follow(created.call));
    return created;
  }

  private async answerOrFail(admitted: StoredCall, test: TestContext): Promise<StoredCall> {
    try {
      return await withSchemaBudgetOf(admitted.tenantId, () => this.answer(admitted, test));
    } catch (error) {
      if (isOutage(error)) throw error;
      if (hasCode(error, 'not_found')) return end(admitted, 'cancelled', RUN_GONE);
      return end(
        withRefusedParameters(admitted, problemsIn(error)),
        'failed',
        failureOf(error, admitted.id, this.log),
      );
    }
  }

  private async answer(call: StoredCall, test: TestContext): Promise<StoredCall> {
    const { approved, result } = await this.askCase(call, test);
    if (call.status === 'awaiting_approval' && !approved) return end(call, 'rejected', REJECTED);
    if (result) return endWithCaseResult(call, result);
    if (isNested(call) && !toolOf(call).mock) return startAttempt(call, undefined, this.config.leaseMs);
    return endWithoutCaseResult(call);
  }

  private async askCase(call: StoredCall, test: TestContext): Promise<ReplyOf<typeof AnswerTestCall>> {
    const { name, speaker } = toolOf(call);
    // A model or agent node is no tool, and must not use up the results of one that has its name.
    if (speaker) return { approved: true };
    return this.bus.request(AnswerTestCall, {
      tenant_id: call.tenantId,
      test,
      conversation_id: call.conversationId,
      call_id: call.id,
      tool: name,
      arguments: shownArguments(call.spec),
      needs_approval: call.status === 'awaiting_approval',
      idempotent: isIdempotent(toolOf(call)),
    });
  }
}
