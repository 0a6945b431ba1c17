import { headers, type MsgHdrs } from 'nats';

/** What a NATS message carries. */
export interface NatsMessage {
  data: Uint8Array;
  headers?: MsgHdrs;
}

export interface ReceivedMessage extends NatsMessage {
  subject: string;
  reply?: string;
}

const HEADER = {
  traceparent: 'traceparent',
  /** The id of a body that is stored in chunks. The message itself is then empty. */
  bodyId: 'Toolbus-Copy',
  bodyBytes: 'Toolbus-Copy-Bytes',
  /** Whose large body it is, so that the receiver can admit it before reading it. */
  tenant: 'Toolbus-Tenant',
  /** See `request-depth.ts`. */
  depth: 'Toolbus-Depth',
  /** Marks a reply whose body is an error. */
  error: 'Toolbus-Error',
  deadSubject: 'Toolbus-Dead-Subject',
  deadReason: 'Toolbus-Dead-Reason',
  deadDeliveries: 'Toolbus-Dead-Deliveries',
} as const;

type HeaderKey = keyof typeof HEADER;
export type HeaderValues = Partial<Record<HeaderKey, string>>;

export function natsMessage(data: Uint8Array, values: HeaderValues): NatsMessage {
  const message: NatsMessage = { data };
  for (const [key, value] of Object.entries(values)) {
    if (value) (message.headers ??= headers()).append(HEADER[key as HeaderKey], value);
  }
  return message;
}

export function headerOf(message: NatsMessage, key: HeaderKey): string | undefined {
  return message.headers?.get(HEADER[key]) || undefined;
}

/** A larger body is admitted by its size, and is parsed in a round of the event loop of its own. */
export const SMALL_BODY_BYTES = 64 * 1024;

/** The size of the body, whether it is in the message or stored in chunks. */
export function bodyBytesOf(message: NatsMessage): number {
  return Number(headerOf(message, 'bodyBytes')) || message.data.length;
}

export function isLarge(message: NatsMessage): boolean {
  return message.data.length > SMALL_BODY_BYTES || headerOf(message, 'bodyId') !== undefined;
}
