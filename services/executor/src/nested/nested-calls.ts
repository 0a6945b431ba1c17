import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { FollowNested, type WorkflowTarget } from '#contracts';
import { redactor } from '#placeholders';
import { onSchemaTimeOf } from '#schema';
import { withTraceparent } from '#telemetry';
import { CallChanges } from '../calls/call-changes';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { CallSpans } from '../reporting/call-spans';
import { checkedResult } from '../running/checked-result';
import { hiddenInInput, isOverdue, resultOf, takeReport } from './nested-call';

const NO_SECRETS = redactor([]);

/**
 * Follows calls whose work the orchestrator does. Asking twice starts nothing twice, so such a call holds no
 * lease and no slot, and any replica may ask about it at any time.
 */
@Injectable()
export class NestedCalls {
  constructor(
    private readonly bus: Bus,
    private readonly changes: CallChanges,
    private readonly spans: CallSpans,
  ) {}

  async follow(running: StoredCall): Promise<void> {
    const { id, spec, progress } = running;
    const tool = toolOf(running);
    const overdue = isOverdue(running, Date.now());
    const report = await withTraceparent(spec.traceparent, () =>
      this.bus.request(FollowNested, {
        context: progress.context,
        call_id: id,
        idempotency_key: spec.idempotencyKey,
        workflow: (tool.target as WorkflowTarget).name,
        speaker: tool.speaker,
        input: spec.arguments,
        scope: { ...spec.scope, hidden_values: hiddenInInput(running) },
        cancel: overdue || Boolean(progress.cancelRequested),
      }),
    );
    const unchecked = resultOf(report, overdue);
    const result =
      unchecked && onSchemaTimeOf(running.tenantId, () => checkedResult(unchecked, tool, NO_SECRETS));
    const { changed } = await this.changes.apply(running, (call) => takeReport(call, report, result));
    if (changed && result) this.spans.recordAttempt(running, result);
  }
}
