import type { Socket } from 'node:net';
import type { WebSocket } from '@fastify/websocket';
import { SpanKind } from '@opentelemetry/api';
import type { ConversationEvent, ToolbusError } from '#contracts';
import { type Json, stringifyJson } from '#json';
import type { Log, Tracing } from '#telemetry';
import { jsonWithData } from '../../events/event-cache';
import type { Reservation } from '../../memory/budget';
import { ANONYMOUS, type MemoryBudgets, RequestBody, SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import { type Answer, type EventStream, publicErrorOf, type Reply } from '../../requests/api-request';
import type { RequestPipeline } from '../../requests/request-pipeline';
import { startHeartbeat } from '../http/heartbeat';
import { problemOf } from '../http/problem';
import { readJson } from '../http/read-request';
import { limitPartialMessages } from './partial-messages';
import { type Command, refOf, type SocketRoute } from './socket-protocol';

const CLOSE_MS = 1000;
/** Close codes from 4000 are an application's own. Ours add the HTTP status. */
const CLOSE_CODE_BASE = 4000;

interface Opening {
  key: string | undefined;
  actor: string | undefined;
  route: SocketRoute;
}

/**
 * One client's WebSocket. It is refused after the handshake, not in it, because a page cannot read why a
 * handshake failed.
 */
export class EventSocket {
  private readonly disconnection = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  private unanswered = 0;
  private holder = ANONYMOUS;

  constructor(
    private readonly socket: WebSocket,
    private readonly opening: Opening,
    private readonly pipeline: RequestPipeline,
    private readonly budgets: MemoryBudgets,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  async serve(connection: Socket): Promise<void> {
    limitPartialMessages(this.socket, connection, this.budgets.received, () => this.holder);
    const closed = new Promise((resolve) => this.socket.once('close', resolve));
    void closed.then(() => this.disconnection.abort());
    const stopHeartbeat = startHeartbeat(() => this.socket.ping());
    try {
      const following = this.follow();
      // No turn may start before its events are listened to.
      this.queue = following;
      this.socket.on('message', (bytes) => this.enqueue(bytes as Buffer));
      await (
        await following
      ).pipeTo((event) => (repeatsReady(event) ? undefined : this.write(frameOf(event))));
    } catch (error) {
      this.close(publicErrorOf(error, this.log));
    }
    stopHeartbeat();
    const timer = setTimeout(() => this.socket.terminate(), CLOSE_MS);
    await closed;
    clearTimeout(timer);
  }

  private async follow(): Promise<EventStream> {
    const events = await this.perform(this.opening.route.follow());
    void this.send({ type: 'ready' });
    return events as EventStream;
  }

  /** Messages are answered in order, and no more are read meanwhile, so a flood fills no memory here. */
  private enqueue(bytes: Buffer): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    this.unanswered++;
    this.socket.pause();
    const body = new RequestBody(bytes, this.budgets.received.add(this.holder, bytes.length));
    this.queue = this.queue.then(async () => {
      await this.answer(body).then((frame) => this.send(frame));
      if (--this.unanswered === 0) this.socket.resume();
    });
    // Only a refused opening rejects, and `serve` reports that.
    this.queue.catch(() => body.take());
  }

  private async answer(body: RequestBody): Promise<object> {
    let ref: Json | undefined;
    let parsing: Reservation | undefined;
    try {
      parsing = await this.budgets.reserveParsing(this.holder, body);
      const message = await readJson(body.take());
      ref = refOf(message);
      const reply = (await this.perform(this.opening.route.commandOf(message))) as Reply;
      return { type: 'reply', ref, data: reply.body };
    } catch (error) {
      return { type: 'error', ref, error: problemOf(publicErrorOf(error, this.log)) };
    } finally {
      body.take();
      parsing?.release();
    }
  }

  private perform({ operation, input, idempotencyKey }: Command): Promise<Answer> {
    const request = {
      key: this.opening.key,
      actor: this.opening.actor,
      idempotencyKey,
      readInput: () => input,
      onAuthenticated: (holder: string) => (this.holder = holder),
      signal: this.disconnection.signal,
    };
    const options = { kind: SpanKind.SERVER, attributes: { 'toolbus.operation': operation.id } };
    return this.tracing.inSpan(`WS ${operation.id}`, options, () =>
      this.pipeline.perform(operation, request),
    );
  }

  private send(frame: object): Promise<void> | undefined {
    const bytes = Buffer.from(stringifyJson(frame));
    const draining = this.write(bytes);
    if (!draining) return undefined;
    const reservation = this.budgets.unsent.add(this.holder, bytes.length);
    reservation.onStall(() => this.socket.terminate());
    return draining.then(reservation.release);
  }

  private write(json: Buffer): Promise<void> | undefined {
    const written = new Promise<void>((resolve) =>
      this.socket.send(json, { binary: false }, () => resolve()),
    );
    return this.socket.bufferedAmount > SMALL_MESSAGE_BYTES ? written : undefined;
  }

  private close(reason: ToolbusError): void {
    const error = problemOf(reason);
    void this.send({ type: 'error', error });
    this.socket.resume();
    this.socket.close(CLOSE_CODE_BASE + error.status, error.code);
  }
}

/** The socket has its own message for that. */
function repeatsReady({ name }: { name: string }): boolean {
  return name === 'ready';
}

function frameOf(event: ConversationEvent): Buffer {
  const id = 'id' in event ? event.id : undefined;
  return jsonWithData({ type: 'event', id, event: event.name, turn_id: event.turn_id }, event);
}
