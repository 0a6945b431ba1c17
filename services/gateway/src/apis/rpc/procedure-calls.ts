import { Injectable } from '@nestjs/common';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { ERROR_STATUS, type FileContent, type ToolbusError } from '#contracts';
import type { Json } from '#json';
import { Lifecycle } from '#runtime';
import { Log, Tracing } from '#telemetry';
import type { RequestBody } from '../../memory/memory-budgets';
import {
  type Download,
  type EventStream,
  isEventStream,
  publicErrorOf,
  type Reply,
  type Upload,
} from '../../requests/api-request';
import { RequestPipeline } from '../../requests/request-pipeline';
import { ACTOR_HEADER } from '../../requests/user-and-actor';
import { bearerKeyIn } from '../http/read-request';
import { inputOf, type Procedure } from './procedures';

/** One request with the ways to answer it, in the terms of its transport. */
export interface ProcedureCall {
  span: { name: string; attributes: Record<string, string> };
  /** Takes the name in lower case. */
  header(name: string): string | undefined;
  body: RequestBody;
  upload?: Upload;
  parse(bytes: Uint8Array | undefined): Json | undefined | Promise<Json | undefined>;
  onAuthenticated?(holder: string): void;
  signal: AbortSignal;
  reply(reply: Reply): void;
  stream(events: EventStream): Promise<void>;
  /** Only a transport that offers a procedure with `streamsFile` needs it. */
  streamFile?(content: Omit<FileContent, 'data'>, download: Download): Promise<void>;
  refuse(refusal: ToolbusError): void;
}

/** What the gRPC and NATS APIs do alike. */
@Injectable()
export class ProcedureCalls {
  constructor(
    private readonly pipeline: RequestPipeline,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly tracing: Tracing,
  ) {}

  serve(procedure: Procedure, call: ProcedureCall): void {
    const options = {
      kind: SpanKind.SERVER,
      parent: call.header('traceparent'),
      attributes: { ...call.span.attributes, 'toolbus.operation': procedure.operation.id },
    };
    const serving = this.tracing.inSpan(call.span.name, options, async (span) => {
      try {
        await this.answer(procedure, call);
      } catch (error) {
        const refusal = publicErrorOf(error, this.log);
        span.setAttribute('error.type', refusal.code);
        if (ERROR_STATUS[refusal.code] >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
        call.refuse(refusal);
      }
    });
    this.lifecycle.track(serving);
  }

  private async answer(procedure: Procedure, call: ProcedureCall): Promise<void> {
    const answer = await this.pipeline.perform(procedure.operation, {
      key: bearerKeyIn(call.header('authorization')),
      idempotencyKey: call.header('idempotency-key'),
      actor: call.header(ACTOR_HEADER.toLowerCase()),
      header: (name) => call.header(name),
      body: call.body,
      upload: call.upload,
      readInput: async (bytes) => inputOf(procedure, await call.parse(bytes)),
      onAuthenticated: (holder) => call.onAuthenticated?.(holder),
      signal: call.signal,
    });
    if (isEventStream(answer)) await call.stream(answer);
    else if (!answer.download) call.reply(answer);
    else if (procedure.isStream) await call.streamFile?.(answer.body as FileContent, answer.download);
    else
      call.reply({ ...answer, body: { ...(answer.body as object), data: await base64Of(answer.download) } });
  }
}

async function base64Of(download: Download): Promise<string> {
  const pieces: Uint8Array[] = [];
  await download.pipeTo((piece) => void pieces.push(piece));
  return Buffer.concat(pieces).toString('base64');
}
