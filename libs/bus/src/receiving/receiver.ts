import { isOutage, type ServiceName } from '#contracts';
import { type Log, traceIdOf, type Tracing } from '#telemetry';
import type { BodyStore } from '../messages/body-store';
import type { BrokerConnection } from '../connection/broker-connection';
import type { Streams } from '../connection/streams';
import type { DeadLetters } from '../dead-letters';
import { errorMessage } from '../errors';
import { headerOf, type ReceivedMessage } from '../messages/nats-message';

/** Takes one kind of message for a service. */
export interface Receiver {
  /** Stops taking messages and waits for the handlers that are running. */
  drain(): Promise<void>;
}

export interface ReceiverContext {
  service: ServiceName;
  connection: BrokerConnection;
  streams: Streams;
  bodies: BodyStore;
  deadLetters: DeadLetters;
  log: Log;
  tracing: Tracing;
}

/** Names a message in a log line that is written outside its span. */
export function logFields(
  message: ReceivedMessage,
  traceparent = headerOf(message, 'traceparent'),
): { subject: string; trace_id?: string } {
  return { subject: message.subject, trace_id: traceparent && traceIdOf(traceparent) };
}

/** An outage needs no stack. */
export function failureFields(message: ReceivedMessage, error: unknown, traceparent?: string): object {
  return {
    ...logFields(message, traceparent),
    ...(isOutage(error) ? { reason: errorMessage(error) } : { err: error }),
  };
}
