import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { FollowNested, isOutage, LIMITS } from '#contracts';
import { redactor } from '#placeholders';
import { Lifecycle } from '#runtime';
import { withSchemaBudgetOf } from '#schema';
import { Log, withTraceparent } from '#telemetry';
import { CallChanges } from '../calls/call-changes';
import { failureOf } from '../calls/failures';
import { viaOf } from '../calls/key-access';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { withProgress } from '../calls/transitions';
import { idsWrittenIn } from '../files/argument-files';
import { definedFilesOf } from '../files/file-access';
import { InputFiles } from '../files/input-files';
import { originOf } from '../repeats/once-claim';
import { CallSpans } from '../reporting/call-spans';
import { checkedResult } from '../running/checked-result';
import { MemoryBudget, MIB } from '../scheduling/memory-budget';
import { queueOf } from '../scheduling/tool-queue';
import { applyFailedFollow, applyReport, isOverdue, resultOf, scopeForRun } from './nested-call';
import { callResultOf, wantedWorkOf } from './nested-request';

const NO_SECRETS = redactor([]);

/**
 * Follows calls whose work the orchestrator does. Asking twice starts nothing twice, so such a call holds no
 * lease and no slot, and any replica may ask about it at any time.
 */
@Injectable()
export class NestedCalls {
  /** A report can hold a whole turn's output, and its size is not known beforehand. */
  private readonly memory = new MemoryBudget({ replica: 128 * MIB, tenant: 64 * MIB, tool: 64 * MIB });
  /** The newest known state of each call that waits for memory, so that it waits only once. */
  private readonly waiting = new Map<string, StoredCall>();

  constructor(
    private readonly bus: Bus,
    private readonly changes: CallChanges,
    private readonly files: InputFiles,
    private readonly spans: CallSpans,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  /** Starts the call's run if it has not started, and records how far it has come. */
  async follow(seen: StoredCall): Promise<void> {
    const earlier = this.waiting.get(seen.id);
    if (!earlier || earlier.revision < seen.revision) this.waiting.set(seen.id, seen);
    if (earlier) return;
    await this.memory.run(queueOf(seen), LIMITS.turnOutputBytes, async () => {
      const running = this.waiting.get(seen.id) ?? seen;
      this.waiting.delete(seen.id);
      // Another replica's sweeper follows it up.
      if (this.lifecycle.stopping.aborted) return;
      try {
        await this.requestReport(await this.withInputFilesHeld(running));
      } catch (error) {
        if (isOutage(error)) throw error;
        const failure = failureOf(error, running.id, this.log);
        await this.changes.apply(running, (call) => applyFailedFollow(call, failure));
      }
    });
  }

  private async withInputFilesHeld(running: StoredCall): Promise<StoredCall> {
    const { conversationId, spec, progress } = running;
    if (conversationId !== undefined || progress.holdsInputFiles) return running;
    const ids = idsWrittenIn([spec.arguments, spec.scope.variables]);
    if (ids.length === 0) return running;
    await this.files.holdForRun(running, ids);
    const held = await this.changes.apply(running, (call) =>
      call.status === 'running' ? withProgress(call, { holdsInputFiles: true }) : undefined,
    );
    return held.call;
  }

  private async requestReport(running: StoredCall): Promise<void> {
    const { id, spec, progress } = running;
    const tool = toolOf(running);
    const overdue = isOverdue(running, Date.now());
    const defined = definedFilesOf(running);
    const scope = scopeForRun(running);
    const report = await withTraceparent(spec.traceparent, () =>
      this.bus.request(FollowNested, {
        context: progress.context,
        call_id: id,
        idempotency_key: spec.idempotencyKey,
        ...wantedWorkOf(running, scope.hidden_values),
        scope,
        origin: {
          ...originOf(running),
          via: viaOf(spec),
          defined_files: defined.length > 0 ? defined : undefined,
        },
        resumes: spec.earlierWork,
        cancel: overdue || Boolean(progress.cancelRequested),
      }),
    );
    const reported = resultOf(report, overdue);
    const unchecked = reported && callResultOf(running, report, reported);
    const result =
      unchecked &&
      (await withSchemaBudgetOf(running.tenantId, () => checkedResult(unchecked, tool, NO_SECRETS)));
    const { changed } = await this.changes.apply(running, (call) => applyReport(call, report, result));
    if (changed && result) this.spans.recordAttempt(running, result);
  }
}
