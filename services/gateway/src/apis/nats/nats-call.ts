import { headers as createHeaders, Match, type Msg } from 'nats';
import type { BrokerConnection } from '#bus';
import { type ConversationEvent, LIMITS, STREAM_PREFIX, ToolbusError } from '#contracts';
import { type Json, stringifyJson } from '#json';
import { dataJsonOf, jsonWithData, oncePerEvent } from '../../events/event-cache';
import { RequestBody, SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import type { EventStream, Reply } from '../../requests/api-request';
import { startHeartbeat } from '../http/heartbeat';
import { bodyTooLarge, problemOf } from '../http/problem';
import { readJson } from '../http/read-request';
import type { ProcedureCall } from '../rpc/procedure-calls';
import { STATUS_HEADER, TIMEOUT_HEADER, timeoutOf } from './nats-protocol';

const SHORT_DETAIL_CHARS = 200;

const dataIdOf = oncePerEvent(({ data }) => data.id);

export class NatsCall implements ProcedureCall {
  readonly span: ProcedureCall['span'];
  private readonly expiry = new AbortController();
  readonly signal = this.expiry.signal;
  readonly body: RequestBody;
  private readonly headers: Msg['headers'];
  private readonly isStream: boolean;
  private timer?: NodeJS.Timeout;

  constructor(
    { subject, headers, data }: Msg,
    private readonly inbox: Inbox,
    private readonly maxBodyBytes: number = LIMITS.requestBytes,
  ) {
    this.body = new RequestBody(data);
    this.headers = headers;
    this.isStream = subject.startsWith(STREAM_PREFIX);
    this.span = {
      name: subject,
      attributes: { 'messaging.system': 'nats', 'messaging.destination.name': subject },
    };
  }

  header(name: string): string | undefined {
    return this.headers?.values(name, Match.IgnoreCase)[0];
  }

  parse(data: Uint8Array = new Uint8Array()): Promise<Json | undefined> {
    if (data.length > this.maxBodyBytes) throw bodyTooLarge(this.maxBodyBytes);
    this.timer = setTimeout(() => this.expiry.abort(), timeoutOf(this.header(TIMEOUT_HEADER)));
    return readJson(data);
  }

  reply({ status, body, etag }: Reply): void {
    clearTimeout(this.timer);
    if (this.inbox.trySend(status, body ?? {}, { etag })) return;
    const { id } = body as { id?: string };
    throw new ToolbusError(
      'too_large',
      `The request was carried out${id ? ` (id ${id})` : ''}, but its reply is past the ${this.inbox.maxBytes} bytes ` +
        "that the broker's max_payload leaves. Read it over REST or gRPC, or ask for a smaller page.",
    );
  }

  async stream(events: EventStream): Promise<void> {
    const stopHeartbeat = startHeartbeat(() => {
      if (this.inbox.isConnected) this.notify('stream.heartbeat');
    });
    try {
      if (this.inbox.isConnected) this.notify('stream.opened');
      await events.pipeTo((event) => this.send(event));
    } finally {
      stopHeartbeat();
      clearTimeout(this.timer);
    }
    this.notify('stream.ended', { reason: this.signal.aborted ? 'timeout' : 'finished' });
  }

  refuse(refusal: ToolbusError): void {
    clearTimeout(this.timer);
    const problem = problemOf(refusal);

    const trySend = (data: object): boolean =>
      this.inbox.trySend(problem.status, this.isStream ? { name: 'error', data } : data, {
        errorCode: problem.code,
      });
    if (trySend(problem)) return;
    trySend({ ...problem, detail: `${problem.detail.slice(0, SHORT_DETAIL_CHARS)}...`, errors: undefined });
  }

  private send(event: ConversationEvent): Promise<void> | undefined {
    const fields = { id: 'id' in event ? event.id : undefined, name: event.name, turn_id: event.turn_id };
    const isSent =
      dataJsonOf(event).length < this.inbox.maxBytes &&
      this.inbox.trySendBytes(200, jsonWithData(fields, event));
    // Ending the stream instead would leave a client that resumes stuck at this event.
    if (!isSent) this.inbox.trySend(200, { ...fields, data: { id: dataIdOf(event) }, too_large: true });
    return this.inbox.flushIfFull();
  }

  private notify(name: string, data = {}): void {
    this.inbox.trySend(200, { name, data });
  }
}

/** Headers count towards the broker's limit. */
const HEADER_ROOM = 256;

interface ReplyDetails {
  errorCode?: string;
  etag?: string;
}

/** The reply subject of one request. */
export class Inbox {
  private unflushedBytes = 0;

  constructor(
    private readonly connection: BrokerConnection,
    private readonly subject: string,
  ) {}

  get maxBytes(): number {
    return (this.connection.nats.info?.max_payload ?? Infinity) - HEADER_ROOM;
  }

  get isConnected(): boolean {
    return this.connection.isConnected;
  }

  /** Gives false, and sends nothing, if the body is too large for the broker. */
  trySend(status: number, body: unknown, details?: ReplyDetails): boolean {
    return this.trySendBytes(status, Buffer.from(stringifyJson(body)), details);
  }

  trySendBytes(status: number, data: Buffer, { errorCode, etag }: ReplyDetails = {}): boolean {
    if (data.length > this.maxBytes) return false;
    const headers = createHeaders();
    headers.set(STATUS_HEADER, String(status));
    if (etag) headers.set('ETag', etag);
    if (errorCode) {
      // The convention of NATS's service framework, which its clients and command line know.
      headers.set('Nats-Service-Error', errorCode);
      headers.set('Nats-Service-Error-Code', String(status));
    }
    this.connection.send(this.subject, { data, headers });
    this.unflushedBytes += data.length;
    return true;
  }

  /** Keeps a long replay from piling up in this process. */
  flushIfFull(): Promise<void> | undefined {
    if (this.unflushedBytes <= SMALL_MESSAGE_BYTES) return undefined;
    this.unflushedBytes = 0;
    return this.connection.flush();
  }
}
