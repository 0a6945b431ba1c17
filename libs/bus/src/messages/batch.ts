import { type Static, Type } from '@sinclair/typebox';
import type { ToolbusError } from '#contracts';

/** The body of a message with several requests or events. Each payload is checked by itself, so that it fails alone. */
export const Batch = Type.Array(
  Type.Object({ traceparent: Type.Optional(Type.String()), payload: Type.Any() }),
);
export type Batch = Static<typeof Batch>;

/** One item of a batch, with its payload as JSON text. */
export interface BatchItem {
  traceparent: string | undefined;
  tenant: string | undefined;
  json: string;
}

export function batchJson(items: BatchItem[]): string {
  const texts = items.map(({ traceparent, json }) =>
    traceparent ? `{"traceparent":"${traceparent}","payload":${json}}` : `{"payload":${json}}`,
  );
  return `[${texts.join()}]`;
}

export type ErrorReply = Pick<ToolbusError, 'code' | 'message' | 'extras'>;

/** The reply to a batch has one of these for each request, in order. */
export type RequestOutcome = { reply: unknown } | { refusal: ErrorReply };

/** Small enough for a burst to be shared among replicas. */
export const EVENTS_PER_BATCH = 16;

const BATCH_SUFFIX = /\.pool-(\d+)$/;

/** A batch of events has its size in its subject, so that a backlog can be counted without being read. */
export function batchSubject(subject: string, size: number): string {
  return `${subject}.pool-${size}`;
}

/** Gives nothing for the subject of a single event. */
export function parseBatchSubject(subject: string): { subject: string; size: number } | undefined {
  const match = BATCH_SUFFIX.exec(subject);
  return match ? { subject: subject.slice(0, match.index), size: Number(match[1]) } : undefined;
}
