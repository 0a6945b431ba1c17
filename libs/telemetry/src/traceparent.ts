import { AsyncLocalStorage } from 'node:async_hooks';
import { randomFillSync } from 'node:crypto';
import { type SpanContext, TraceFlags } from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';

// Not OpenTelemetry's global context: that would also put spans of instrumented SDKs into our traces.
const current = new AsyncLocalStorage<SpanContext | undefined>();

const randomBuffer = Buffer.alloc(4096);
let randomOffset = randomBuffer.length;

function randomHex(bytes: number): string {
  if (randomOffset + bytes > randomBuffer.length) {
    randomFillSync(randomBuffer);
    randomOffset = 0;
  }
  return randomBuffer.toString('hex', randomOffset, (randomOffset += bytes));
}

/** A malformed header counts as none, as W3C Trace Context asks. */
export function spanContextOf(traceparent: string | undefined): SpanContext | undefined {
  return (traceparent && parseTraceParent(traceparent)) || undefined;
}

function traceparentOf({ traceId, spanId, traceFlags }: SpanContext): string {
  return `00-${traceId}-${spanId}-0${traceFlags & TraceFlags.SAMPLED}`;
}

export function childOf(parent: SpanContext | undefined): SpanContext {
  return {
    traceId: parent?.traceId ?? randomHex(16),
    spanId: randomHex(8),
    traceFlags: parent?.traceFlags ?? TraceFlags.SAMPLED,
  };
}

export function currentSpanContext(): SpanContext | undefined {
  return current.getStore();
}

export function withSpanContext<T>(context: SpanContext | undefined, work: () => T): T {
  return current.run(context, work);
}

/** A fresh span id in the parent's trace, or in a new trace. */
export function childTraceparent(parent?: string): string {
  return traceparentOf(childOf(spanContextOf(parent)));
}

/** Without a traceparent, the work runs outside any trace. */
export function withTraceparent<T>(traceparent: string | undefined, work: () => T): T {
  return withSpanContext(spanContextOf(traceparent), work);
}

export function currentTraceparent(): string | undefined {
  const context = currentSpanContext();
  return context && traceparentOf(context);
}

export function traceIdOf(traceparent: string): string {
  return traceparent.slice(3, 35);
}
