import {
  API_PREFIX,
  invalidField,
  NATS_TIMEOUT_MS,
  type Operation,
  STREAM_PREFIX,
  TakeWorkerCalls,
} from '#contracts';
import { type Procedure, proceduresOf } from '../rpc/procedures';

export const STATUS_HEADER = 'Toolbus-Status';
export const TIMEOUT_HEADER = 'Toolbus-Timeout-Ms';

// The broker puts `_R_` in place of an inbox in another account.
const INBOX = /^(_INBOX|_R_)(\.[^.*>\s]+)+$/;

/** A worker's stream is left out: a NATS client's disconnection cannot be seen, so calls would go to workers that have died. */
export function natsProceduresOf(operations: readonly Operation[]): Procedure[] {
  return proceduresOf(operations.filter((operation) => operation !== TakeWorkerCalls));
}

export function subjectOf({ operation, isStream }: Procedure): string {
  return `${isStream ? STREAM_PREFIX : API_PREFIX}.${operation.id}`;
}

/** A reply to any other subject would let a client publish with the gateway's rights. */
export function isInbox(subject: string | undefined): subject is string {
  return INBOX.test(subject ?? '');
}

export function timeoutOf(header: string | undefined): number {
  if (header === undefined) return NATS_TIMEOUT_MS.default;
  const ms = /^\d+$/.test(header) ? Number(header) : 0;
  if (ms >= 1 && ms <= NATS_TIMEOUT_MS.longest) return ms;
  throw invalidField(TIMEOUT_HEADER, `must be a whole number from 1 to ${NATS_TIMEOUT_MS.longest}`);
}
