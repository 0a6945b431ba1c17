import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { Bus } from '#bus';
import { idempotencyMismatch, SubmitCallResult, ToolbusError, WorkerAttemptUpdate } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { CallChanges } from '../../calls/call-changes';
import type { StoredCall } from '../../calls/stored-call';
import { finishAttempt, withProgress } from '../../calls/transitions';
import { ResultFiles } from '../../files/result-files';
import { attemptTraceparent, CallSpans } from '../../reporting/call-spans';
import { AttemptPreparer } from '../../running/attempt-preparer';
import { SchedulerWakeup } from '../../scheduling/scheduler-wakeup';
import { CallReader } from '../../storage/call-reader';
import { policyOf } from '../targets';
import { resultOf } from './worker';

type Submission = PayloadOf<typeof SubmitCallResult>;

/** Commits a worker's result under the attempt's lease, so it counts even if the replica that sent the call has died. */
@Controller()
export class WorkerResultsController {
  constructor(
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly preparer: AttemptPreparer,
    private readonly files: ResultFiles,
    private readonly spans: CallSpans,
    private readonly wakeup: SchedulerWakeup,
    private readonly bus: Bus,
  ) {}

  @MessagePattern(SubmitCallResult.subject)
  async submit(@Payload() request: Submission): Promise<ReplyOf<typeof SubmitCallResult>> {
    const found = await this.reader.get(request.caller, request.params.id);
    const isAwaited = found.lease === request.body.token && found.spec.tool?.target?.type === 'worker';
    const { answer } = (isAwaited ? await this.record(found, request) : found).progress;
    if (answer?.requestId !== request.request_id) {
      throw new ToolbusError(
        'conflict',
        'This token is for no running attempt, so the result was not taken.',
      );
    }
    if (answer.fingerprint !== request.fingerprint) throw idempotencyMismatch();
    return { body: {} };
  }

  private async record(
    running: StoredCall,
    { request_id, fingerprint, body }: Submission,
  ): Promise<StoredCall> {
    const result = await this.preparer.check(running, resultOf(body));
    await this.files.takeFromWorker(running, body);
    const answer = { requestId: request_id, fingerprint };
    const { call, changed } = await this.changes.apply(running, (current) =>
      current.lease === body.token
        ? finishAttempt(withProgress(current, { answer }), result, policyOf(current))
        : undefined,
    );
    if (!changed) return call;
    this.bus.broadcast(WorkerAttemptUpdate, body.token, { type: 'changed' });
    this.spans.recordAttempt(running, result, attemptTraceparent(running, body.token));
    if (call.status === 'queued') this.wakeup.wakeIn(call.dueInMs);
    return call;
  }
}
