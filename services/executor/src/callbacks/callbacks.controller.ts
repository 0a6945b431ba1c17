import { createHash } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type PayloadOf, type ReplyOf, SubmitCallback, ToolbusError } from '#contracts';
import type { AttemptResult } from '../calls/attempt-result';
import { CallChanges } from '../calls/call-changes';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { attemptTraceparent, CallSpans } from '../reporting/call-spans';
import { AttemptPreparer } from '../running/attempt-preparer';
import { Secrets } from '../running/secrets';
import { CallReader } from '../storage/call-reader';
import { outputOf } from '../targets/http-result';
import { isTokenOf } from './callback-token';
import { applyCallback } from './callback-wait';

type Submission = PayloadOf<typeof SubmitCallback>;

const FAILED = { code: 'flow_failed', message: 'The job reported that it failed.' };

@Controller()
export class CallbacksController {
  constructor(
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly preparer: AttemptPreparer,
    private readonly secrets: Secrets,
    private readonly spans: CallSpans,
  ) {}

  @MessagePattern(SubmitCallback.subject)
  async submit(@Payload() submission: Submission): Promise<ReplyOf<typeof SubmitCallback>> {
    const found = await this.callOf(submission);
    const result = await this.preparer.check(found, await resultOf(submission, found));
    const digest = createHash('sha256').update(`${submission.status} ${submission.text}`).digest('hex');
    const { call, changed } = await this.changes.apply(found, (current) =>
      applyCallback(current, result, digest),
    );
    if (changed && found.status === 'running') {
      const { lease, progress } = found;
      this.spans.recordAttempt(
        found,
        result,
        lease ? attemptTraceparent(found, lease) : progress.callbackWait?.traceparent,
      );
    }
    if (call.progress.callbackDigest === digest) return {};
    throw new ToolbusError('conflict', `The call is already ${call.status}, so this result was not taken.`);
  }

  private async callOf({ tenant_id, call_id, token }: Submission): Promise<StoredCall> {
    const call = await this.reader.find(tenant_id, call_id);
    if (call && isTokenOf(call, (await this.secrets.reveal(call.tenantId, [])).webhook_secret, token))
      return call;
    throw new ToolbusError('not_found', 'No call has this callback URL. Use it exactly as it was given.');
  }
}

async function resultOf({ status, text }: Submission, call: StoredCall): Promise<AttemptResult> {
  const output = await outputOf({ text, truncated: false }, Boolean(toolOf(call).outputs?.hidden?.length));
  return status === 'succeeded' ? { kind: 'succeeded', output } : { kind: 'refused', error: FAILED, output };
}
