import { ToolbusError } from '#contracts';
import type {
  BroadcastDefinition,
  ChangeKind,
  EventDefinition,
  PayloadOf,
  ReplyOf,
  RequestDefinition,
} from '#contracts';
import { stringifyJson } from '#json';
import { currentTraceparent } from '#telemetry';
import type { BrokerConnection } from '../connection/broker-connection';
import type { Streams } from '../connection/streams';
import { type BatchItem, batchJson, batchSubject, EVENTS_PER_BATCH } from '../messages/batch';
import type { ErrorReply, RequestOutcome } from '../messages/batch';
import { BodyGoneError, type BodyStore } from '../messages/body-store';
import { ByteBudget } from '../messages/byte-budget';
import { headerOf, type HeaderValues, isLarge, type NatsMessage } from '../messages/nats-message';
import { encodeBody, encodeText, tenantOf } from '../messages/payload';
import { depthHeader } from '../messages/request-depth';
import type { RequestRouter } from '../replicas/request-router';
import { Batcher } from './batcher';
import type { Broadcasts } from './broadcasts';
import type { Hints } from './hints';

const REQUEST_TIMEOUT_MS = 10_000;

/** How a service sends messages to the others. */
export class Bus {
  private readonly eventBatches: Batcher<string, void>;
  private readonly requestBatches: Batcher<RequestDefinition, RequestOutcome[]>;
  /** Held only while a reply is downloaded and parsed, so it never waits for a handler. */
  private readonly replyBudget = new ByteBudget();

  constructor(
    private readonly connection: BrokerConnection,
    private readonly router: RequestRouter,
    private readonly streams: Streams,
    private readonly bodies: BodyStore,
    private readonly broadcasts: Broadcasts,
    private readonly hints: Hints,
  ) {
    this.eventBatches = new Batcher(
      connection,
      (subject, items) => this.storeEvents(subject, items),
      EVENTS_PER_BATCH,
    );
    this.requestBatches = new Batcher(connection, (request, items) => this.sendRequestBatch(request, items));
  }

  /** Resolves once JetStream has the event. Publishing the same payload again delivers it again. */
  async publish<D extends EventDefinition>(event: D, payload: PayloadOf<D>): Promise<void> {
    return this.eventBatches.add(event.subject, batchItemOf(payload)).result;
  }

  /**
   * Rejects with the handler's `ToolbusError`, or with `unavailable`, after which it may still have run.
   * A batched request has the time limit of its batch, and ignores `timeoutMs`.
   */
  async request<D extends RequestDefinition>(
    request: D,
    payload: PayloadOf<D>,
    { timeoutMs }: { timeoutMs?: number } = {},
  ): Promise<ReplyOf<D>> {
    if (request.batched) return this.requestInBatch(request, payload);
    const headers = { traceparent: currentTraceparent(), tenant: tenantOf(payload), depth: depthHeader() };
    return this.sendRequest(request, encodeBody(payload), headers, timeoutMs);
  }

  /** Best effort. Broadcasts with one key arrive in the order they were sent. */
  broadcast<D extends BroadcastDefinition>(broadcast: D, key: string, payload: PayloadOf<D>): void {
    this.broadcasts.send(broadcast, key, payload);
  }

  /**
   * Listens to one key, or to all with `*`, until the returned function is called. The subscription reaches
   * the broker ahead of whatever this bus sends next.
   */
  listen<D extends BroadcastDefinition>(
    broadcast: D,
    key: string,
    listener: (payload: PayloadOf<D>, key: string) => void,
  ): () => void {
    return this.broadcasts.listen(broadcast, key, listener);
  }

  /** Tells those who follow the tenant's changes to read again. Call it after the commit, as often as need be. */
  hint(tenantId: string, kind: ChangeKind): void {
    this.hints.add(tenantId, kind);
  }

  /** For a listener that must make up for the broadcasts that it has missed. */
  onReconnect(listener: () => void): void {
    this.connection.onReconnect(listener);
  }

  private async storeEvents(subject: string, items: BatchItem[]): Promise<void> {
    if (items.length > 1)
      return this.store(batchSubject(subject, items.length), encodeText(batchJson(items)), {});
    const [{ json, traceparent, tenant }] = items as [BatchItem];
    return this.store(subject, encodeText(json), { traceparent, tenant });
  }

  private async store(subject: string, body: Uint8Array, headers: HeaderValues): Promise<void> {
    const message = this.bodies.pack(body, headers);
    // Awaiting a message that is ready would put it off to the next round's write.
    await this.streams.store(subject, message instanceof Promise ? await message : message);
  }

  private async requestInBatch(request: RequestDefinition, payload: unknown): Promise<unknown> {
    const { result, index } = this.requestBatches.add(request, batchItemOf(payload));
    const outcome = (await result)[index] as RequestOutcome;
    if ('reply' in outcome) return outcome.reply;
    throw errorFrom(outcome.refusal);
  }

  private async sendRequestBatch(request: RequestDefinition, items: BatchItem[]): Promise<RequestOutcome[]> {
    const headers = items.length === 1 ? { tenant: items[0]?.tenant, depth: depthHeader() } : {};
    return (await this.sendRequest(request, encodeText(batchJson(items)), headers)) as RequestOutcome[];
  }

  private async sendRequest(
    request: RequestDefinition,
    body: Uint8Array,
    headers: HeaderValues,
    timeoutMs = request.timeoutMs ?? REQUEST_TIMEOUT_MS,
  ): Promise<unknown> {
    const message = this.bodies.pack(body, headers);
    const reply = await this.router.request(
      request,
      message instanceof Promise ? await message : message,
      timeoutMs,
    );
    const result = await this.readReply(reply, headers.tenant);
    if (headerOf(reply, 'error')) throw errorFrom(result as ErrorReply);
    return result;
  }

  private async readReply(reply: NatsMessage, tenant: string | undefined): Promise<unknown> {
    const read = (): Promise<unknown> => this.bodies.read(reply);
    try {
      return await (isLarge(reply) ? this.replyBudget.run(reply, tenant, read) : read());
    } catch (error) {
      // Thrown by an event's handler, a BodyGoneError would have that event dropped.
      throw error instanceof BodyGoneError ? new ToolbusError(error.code, error.message) : error;
    } finally {
      this.bodies.discard(reply);
    }
  }
}

function batchItemOf(payload: unknown): BatchItem {
  return { traceparent: currentTraceparent(), tenant: tenantOf(payload), json: stringifyJson(payload) };
}

function errorFrom({ code, message, extras }: ErrorReply): ToolbusError {
  return new ToolbusError(code, message, extras);
}
