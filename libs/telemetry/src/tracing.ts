import {
  type Attributes,
  type Span,
  type SpanContext,
  type SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { type Failure, ToolbusError } from '#contracts';
import { childOf, currentSpanContext, spanContextOf, withSpanContext } from './traceparent';

export interface SpanOptions {
  kind?: SpanKind;
  attributes?: Attributes;
  /** A traceparent. The default is the current span. */
  parent?: string;
}

export interface RecordedSpan extends SpanOptions {
  /** The span's own ids, from `childTraceparent`. With these and no `parent`, it is the root of its trace. */
  traceparent?: string;
  start: Date;
  end: Date;
  error?: Failure;
}

export interface SpanStart {
  ids: SpanContext;
  parent?: SpanContext;
  kind?: SpanKind;
  attributes?: Attributes;
  startTime?: Date;
}

/** Where spans go when they are exported. */
export interface SpanRecorder {
  start(name: string, span: SpanStart): Span;
  close(): Promise<void>;
}

/** The spans of one service. Without a recorder it only hands out ids. */
export class Tracing {
  constructor(private readonly recorder?: SpanRecorder) {}

  /** False when spans go nowhere, so that costly attributes can be skipped. */
  get isExporting(): boolean {
    return this.recorder !== undefined;
  }

  async inSpan<T>(name: string, options: SpanOptions, work: (span: Span) => Promise<T>): Promise<T> {
    const parent = spanContextOf(options.parent) ?? currentSpanContext();
    const ids = childOf(parent);
    const span =
      this.recorder?.start(name, { ids, parent, kind: options.kind, attributes: options.attributes }) ??
      trace.wrapSpanContext(ids);
    try {
      return await withSpanContext(span.spanContext(), () => work(span));
    } catch (error) {
      markFailed(span, failureOf(error));
      throw error;
    } finally {
      span.end();
    }
  }

  /** Records a span that no process held open, such as a turn that waited for approval. */
  recordSpan(name: string, recorded: RecordedSpan): void {
    if (!this.recorder) return;
    const { kind, attributes, start, end, error } = recorded;
    const ownIds = spanContextOf(recorded.traceparent);
    const parent = spanContextOf(recorded.parent) ?? (ownIds ? undefined : currentSpanContext());
    const ids = ownIds ?? childOf(parent);
    const span = this.recorder.start(name, { ids, parent, kind, attributes, startTime: start });
    if (error) markFailed(span, error);
    span.end(end);
  }

  /** Sends the spans that are still buffered. */
  async close(): Promise<void> {
    await this.recorder?.close();
  }
}

function failureOf(error: unknown): Failure {
  if (error instanceof ToolbusError) return error;
  // A library's message can quote the data that it failed on. The log has it, under the same trace id.
  return { code: error instanceof Error ? error.name : 'Error', message: 'Unexpected failure' };
}

function markFailed(span: Span, { code, message }: Failure): void {
  span.setAttribute('error.type', code);
  span.setStatus({ code: SpanStatusCode.ERROR, message });
}
