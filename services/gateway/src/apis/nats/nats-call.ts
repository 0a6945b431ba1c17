import { headers as createHeaders, Match, type Msg } from 'nats';
import type { Link } from '#bus';
import { type ConversationEvent, LIMITS, STREAM_PREFIX, ToolbusError } from '#contracts';
import { type Json, stringifyJson } from '#json';
import type { EventStream, Reply } from '../../requests/api-request';
import { startHeartbeat } from '../http/heartbeat';
import { problemOf } from '../http/problem';
import { readJson } from '../http/read-request';
import type { ProcedureCall } from '../rpc/procedure-calls';
import { STATUS_HEADER, TIMEOUT_HEADER, timeoutOf } from './nats-protocol';

const SHORT_DETAIL_CHARS = 200;

export class NatsCall implements ProcedureCall {
  readonly span: ProcedureCall['span'];
  private readonly expiry = new AbortController();
  readonly signal = this.expiry.signal;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly message: Msg,
    private readonly inbox: Inbox,
  ) {
    const { subject } = message;
    this.span = {
      name: subject,
      attributes: { 'messaging.system': 'nats', 'messaging.destination.name': subject },
    };
  }

  header(name: string): string | undefined {
    return this.message.headers?.values(name, Match.IgnoreCase)[0];
  }

  read(): Json | undefined {
    const { data } = this.message;
    if (data.length > LIMITS.requestBytes) {
      throw new ToolbusError('too_large', `The body must be at most ${LIMITS.requestBytes} bytes.`);
    }
    this.timer = setTimeout(() => this.expiry.abort(), timeoutOf(this.header(TIMEOUT_HEADER)));
    return readJson(data);
  }

  reply({ status, body }: Reply): void {
    clearTimeout(this.timer);
    if (this.inbox.offer(status, body ?? {})) return;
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
    const isStream = this.message.subject.startsWith(STREAM_PREFIX);
    const offer = (data: object): boolean =>
      this.inbox.offer(problem.status, isStream ? { name: 'error', data } : data, problem.code);
    if (offer(problem)) return;
    offer({ ...problem, detail: `${problem.detail.slice(0, SHORT_DETAIL_CHARS)}...`, errors: undefined });
  }

  private send(event: ConversationEvent): Promise<void> | undefined {
    const sent = { ...event, after: undefined };
    // Ending the stream instead would leave a client that resumes stuck at this event.
    if (!this.inbox.offer(200, sent))
      this.inbox.offer(200, { ...sent, data: { id: event.data.id }, too_large: true });
    return this.inbox.congestion();
  }

  private notify(name: string, data = {}): void {
    this.inbox.offer(200, { name, data });
  }
}

/** Headers count towards the broker's limit. */
const HEADER_ROOM = 256;
const UNFLUSHED_BYTES = 1024 * 1024;

/** Where one client takes its replies. */
export class Inbox {
  private unflushedBytes = 0;

  constructor(
    private readonly link: Link,
    private readonly subject: string,
  ) {}

  get maxBytes(): number {
    return (this.link.nats.info?.max_payload ?? Infinity) - HEADER_ROOM;
  }

  get isConnected(): boolean {
    return this.link.isConnected;
  }

  /** Gives false, and sends nothing, if the body is too large for the broker. */
  offer(status: number, body: unknown, errorCode?: string): boolean {
    const data = Buffer.from(stringifyJson(body));
    if (data.length > this.maxBytes) return false;
    const headers = createHeaders();
    headers.set(STATUS_HEADER, String(status));
    if (errorCode) {
      // The convention of NATS's service framework, which its clients and command line know.
      headers.set('Nats-Service-Error', errorCode);
      headers.set('Nats-Service-Error-Code', String(status));
    }
    this.link.send(this.subject, { data, headers });
    this.unflushedBytes += data.length;
    return true;
  }

  /** Keeps a long replay from piling up in this process. */
  congestion(): Promise<void> | undefined {
    if (this.unflushedBytes < UNFLUSHED_BYTES) return undefined;
    this.unflushedBytes = 0;
    return this.link.flush();
  }
}
