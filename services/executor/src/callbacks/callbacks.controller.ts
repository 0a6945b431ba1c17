import { createHash } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { derivedId, type PayloadOf, PrepareCallbackFile, type ReplyOf } from '#contracts';
import { SubmitCallback, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import type { AttemptResult } from '../calls/attempt-result';
import { CallChanges } from '../calls/call-changes';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { holderOf } from '../files/file-access';
import { cleanLabel, fileOfHeaders } from '../files/file-labels';
import { attemptTraceparent, CallSpans } from '../reporting/call-spans';
import { AttemptPreparer } from '../running/attempt-preparer';
import { Secrets } from '../running/secrets';
import { CallReader } from '../storage/call-reader';
import { outputOf } from '../targets/http-result';
import { isTokenOf } from './callback-token';
import { acceptsCallback, applyCallback } from './callback-wait';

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
    const { status, text, file } = submission;
    const digest = file?.file ? digestOf(status) : digestOf(status, file ? stringifyJson(file) : text);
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
    throw notTaken(call);
  }

  @MessagePattern(PrepareCallbackFile.subject)
  async prepareFile(
    @Payload() request: PayloadOf<typeof PrepareCallbackFile>,
  ): Promise<ReplyOf<typeof PrepareCallbackFile>> {
    const call = await this.callOf(request);
    if (!acceptsCallback(call) && call.progress.callbackDigest !== digestOf(request.status))
      throw notTaken(call);
    const headers = {
      'content-type': request.content_type,
      'content-disposition': request.content_disposition,
    };
    return {
      // With these two, the same file again is stored once, and another is refused. A browser knows the call's id,
      // but not its token.
      id: derivedId(call.id, 'callback file', request.token),
      fingerprint: 'callback',
      context: call.progress.context,
      conversation_id: holderOf(call),
      ...cleanLabel(fileOfHeaders(headers), await this.preparer.redactorOf(call)),
    };
  }

  private async callOf({
    tenant_id,
    call_id,
    token,
  }: Pick<Submission, 'tenant_id' | 'call_id' | 'token'>): Promise<StoredCall> {
    const call = await this.reader.find(tenant_id, call_id);
    if (call && isTokenOf(call, (await this.secrets.reveal(call.tenantId, [])).webhook_secret, token))
      return call;
    throw new ToolbusError('not_found', 'No call has this callback URL. Use it exactly as it was given.');
  }
}

/** Without a text, of the one file that can be stored for a call. */
function digestOf(status: string, text?: string): string {
  return createHash('sha256')
    .update(text === undefined ? status : `${status} ${text}`)
    .digest('hex');
}

function notTaken({ status }: StoredCall): ToolbusError {
  return new ToolbusError('conflict', `The call is already ${status}, so this result was not taken.`);
}

async function resultOf({ status, text, file }: Submission, call: StoredCall): Promise<AttemptResult> {
  const output = await outputOf(
    { text, truncated: false, file },
    Boolean(toolOf(call).outputs?.hidden?.length),
  );
  return status === 'succeeded' ? { kind: 'succeeded', output } : { kind: 'refused', error: FAILED, output };
}
