import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { type Failure, hasCallEnded } from '#contracts';
import { type Json, stringifyJson } from '#json';
import { Tracing } from '#telemetry';
import type { AttemptResult } from '../calls/attempt-result';
import type { StoredCall } from '../calls/stored-call';
import { shownArguments } from './call-views';

/** A shorter wait for a slot is not worth a line in the trace. */
const NOTABLE_WAIT_MS = 250;

interface SpanDetails {
  start: Date;
  traceparent?: string;
  output?: Json;
  error?: Failure;
  attributes: Record<string, string | number | undefined>;
}

/** The attempt's span takes its id from the lease, so whichever replica ends the attempt can record it. */
export function attemptTraceparent(call: StoredCall, lease: string): string {
  return traceparentFrom(call, lease);
}

function traceparentFrom({ spec }: StoredCall, uuid: string): string {
  const [version, traceId, , flags] = spec.traceparent.split('-');
  return [version, traceId, uuid.replaceAll('-', '').slice(-16), flags].join('-');
}

/** A name that matches no tool is the model's own text. */
function toolNameOf({ spec }: StoredCall): string {
  return spec.tool?.name ?? 'unknown_tool';
}

/**
 * A `call` span from acceptance to outcome. Under it are its waits, and one `execute_tool` span for each
 * attempt, or one for a call that ended without any. A repeat has none.
 */
@Injectable()
export class CallSpans {
  constructor(
    private readonly tracing: Tracing,
    private readonly config: Config,
  ) {}

  /** `traceparent` is what the endpoint was given, so that its own spans hang under this one. */
  recordAttempt(running: StoredCall, result: AttemptResult, traceparent?: string): void {
    const attempt = running.progress.attempts.at(-1);
    this.record(running, {
      start: new Date(attempt?.started_at ?? running.createdAt),
      traceparent,
      output: result.output,
      error: result.kind === 'succeeded' ? undefined : result.error,
      attributes: { 'toolbus.attempt': attempt?.number, 'http.response.status_code': result.httpStatus },
    });
  }

  /** Records the spans that a committed change has ended. */
  recordChange(before: StoredCall | undefined, call: StoredCall): void {
    if (!this.tracing.isExporting || before?.status === call.status) return;
    const now = new Date();
    if (before) this.recordWait(before, call, now);
    if (!hasCallEnded(call.status)) return;
    const { attempts, error } = call.progress;
    if (attempts.length === 0 && !call.spec.repeatOf) this.recordUnsent(call, now);
    this.tracing.recordSpan(`call ${toolNameOf(call)}`, {
      parent: call.spec.traceparent,
      traceparent: traceparentFrom(call, call.id),
      start: call.createdAt,
      end: now,
      error: call.status === 'failed' || call.status === 'unknown' ? this.shown(error) : undefined,
      attributes: {
        'toolbus.call.id': call.id,
        'toolbus.call.status': call.status,
        'toolbus.call.attempts': attempts.length,
        'toolbus.call.repeat_of': call.spec.repeatOf,
        'toolbus.tenant.id': call.tenantId,
      },
    });
  }

  private recordWait(before: StoredCall, call: StoredCall, now: Date): void {
    const previous = before.progress.attempts.at(-1);
    const current = call.status === 'running' ? call.progress.attempts.at(-1) : undefined;
    const decidedAt = call.progress.decidedAt ? new Date(call.progress.decidedAt) : undefined;
    const awaitedApproval = before.status === 'awaiting_approval';
    const end = current ? new Date(current.started_at) : (awaitedApproval && decidedAt) || now;
    const wait = (name: string, start: Date, attributes?: SpanDetails['attributes']): void =>
      this.tracing.recordSpan(name, { parent: traceparentFrom(call, call.id), start, end, attributes });

    const { connectionWait, connectedAt } = before.progress;
    const queuedAt = (earlier: Date): Date =>
      connectedAt && new Date(connectedAt) > earlier ? new Date(connectedAt) : earlier;

    if (connectionWait) {
      const outcome = call.status === 'queued' ? 'connected' : call.progress.error?.code;
      const { connector, startedAt } = connectionWait;
      wait(`wait for connection to ${connector}`, new Date(startedAt), { 'toolbus.connection': outcome });
    } else if (awaitedApproval) {
      const outcome = call.progress.decision?.approved ? 'approved' : call.progress.error?.code;
      wait(`wait for approval of ${toolNameOf(call)}`, call.createdAt, { 'toolbus.approval': outcome });
    } else if (before.status === 'queued' && previous?.finished_at) {
      const cause = { 'toolbus.retry.cause': previous.error?.code };
      wait(`back off before attempt ${previous.number + 1}`, queuedAt(new Date(previous.finished_at)), cause);
    } else if (before.status === 'queued') {
      const start = queuedAt(decidedAt ?? call.createdAt);
      if (end.getTime() - start.getTime() >= NOTABLE_WAIT_MS) wait('wait in queue', start);
    }
  }

  private recordUnsent(call: StoredCall, start: Date): void {
    const { output, error } = call.progress;
    this.record(call, {
      start,
      output,
      error,
      attributes: { 'toolbus.call.status': call.status },
    });
  }

  /** A message can quote arguments or a reviewer's words. */
  private shown(error: Failure | undefined): Failure | undefined {
    return error && (this.config.captureContent ? error : { code: error.code, message: error.code });
  }

  private record(call: StoredCall, details: SpanDetails): void {
    if (!this.tracing.isExporting) return;
    const { id, tenantId, conversationId, spec } = call;
    const { start, traceparent, output, error } = details;
    const { captureContent } = this.config;
    const tool = toolNameOf(call);
    this.tracing.recordSpan(`execute_tool ${tool}`, {
      parent: traceparentFrom(call, id),
      traceparent,
      start,
      end: new Date(),
      error: this.shown(error),
      attributes: {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': tool,
        'gen_ai.tool.type': 'function',
        'gen_ai.tool.call.id': id,
        'gen_ai.conversation.id': conversationId,
        'toolbus.tenant.id': tenantId,
        ...details.attributes,
        ...(captureContent && {
          'gen_ai.tool.call.arguments': stringifyJson(shownArguments(spec)),
          'gen_ai.tool.call.result': stringifyJson(output ?? null),
        }),
      },
    });
  }
}
