import type { WebSocket } from '@fastify/websocket';
import { SpanKind } from '@opentelemetry/api';
import { type ConversationEvent, FollowConversation, type ToolbusError } from '#contracts';
import { type Json, stringifyJson } from '#json';
import type { Log, Tracing } from '#telemetry';
import { type Answer, type EventStream, publicErrorOf, type Reply } from '../../requests/api-request';
import type { RequestPipeline } from '../../requests/request-pipeline';
import { startHeartbeat } from '../http/heartbeat';
import { problemOf } from '../http/problem';
import { readJson, readUrlValues } from '../http/read-request';
import { type Command, commandOf, refOf } from './socket-protocol';

const BUFFERED_BYTES = 64 * 1024;
const CLOSE_MS = 1000;
/** Close codes from 4000 are an application's own. Ours add the HTTP status. */
const CLOSE_CODE_BASE = 4000;

interface Opening {
  key: string | undefined;
  conversationId: string;
  query: unknown;
}

/**
 * One client's WebSocket. It is refused after the handshake, not in it, because a page cannot read why a
 * handshake failed.
 */
export class ConversationSocket {
  private readonly departure = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  private unanswered = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly opening: Opening,
    private readonly pipeline: RequestPipeline,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  async serve(): Promise<void> {
    const closed = new Promise((resolve) => this.socket.once('close', resolve));
    void closed.then(() => this.departure.abort());
    const stopHeartbeat = startHeartbeat(() => this.socket.ping());
    try {
      const following = this.follow();
      // No turn may start before its events are listened to.
      this.queue = following;
      this.socket.on('message', (bytes) => this.enqueue(bytes as Buffer));
      await (await following).pipeTo((event) => this.send(frameOf(event)));
    } catch (error) {
      this.close(publicErrorOf(error, this.log));
    }
    stopHeartbeat();
    const timer = setTimeout(() => this.socket.terminate(), CLOSE_MS);
    await closed;
    clearTimeout(timer);
  }

  private async follow(): Promise<EventStream> {
    const { conversationId: id, query } = this.opening;
    const input = { params: { id }, query: readUrlValues(FollowConversation.query, query) };
    const events = await this.perform({ operation: FollowConversation, input });
    void this.send({ type: 'ready' });
    return events as EventStream;
  }

  /** Messages are answered in order, and no more are read meanwhile, so a flood fills no memory here. */
  private enqueue(bytes: Buffer): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    if (this.unanswered++ === 0) this.socket.pause();
    this.queue = this.queue.then(async () => {
      await this.send(await this.answer(bytes));
      if (--this.unanswered === 0) this.socket.resume();
    });
    // Only a refused opening rejects, and `serve` reports that.
    this.queue.catch(() => undefined);
  }

  private async answer(bytes: Buffer): Promise<object> {
    let ref: Json | undefined;
    try {
      const message = readJson(bytes);
      ref = refOf(message);
      const { body } = (await this.perform(commandOf(message, this.opening.conversationId))) as Reply;
      return { type: 'reply', ref, data: body };
    } catch (error) {
      return { type: 'error', ref, error: problemOf(publicErrorOf(error, this.log)) };
    }
  }

  private perform({ operation, input, idempotencyKey }: Command): Promise<Answer> {
    const request = {
      key: this.opening.key,
      idempotencyKey,
      readInput: () => input,
      signal: this.departure.signal,
    };
    const options = { kind: SpanKind.SERVER, attributes: { 'toolbus.operation': operation.id } };
    return this.tracing.inSpan(`WS ${operation.id}`, options, () =>
      this.pipeline.perform(operation, request),
    );
  }

  private send(frame: object): Promise<void> | undefined {
    const written = new Promise<void>((resolve) => this.socket.send(stringifyJson(frame), () => resolve()));
    return this.socket.bufferedAmount > BUFFERED_BYTES ? written : undefined;
  }

  private close(reason: ToolbusError): void {
    const error = problemOf(reason);
    void this.send({ type: 'error', error });
    this.socket.resume();
    this.socket.close(CLOSE_CODE_BASE + error.status, error.code);
  }
}

function frameOf(event: ConversationEvent): object {
  const { name, turn_id, data } = event;
  return { type: 'event', id: 'id' in event ? event.id : undefined, event: name, turn_id, data };
}
