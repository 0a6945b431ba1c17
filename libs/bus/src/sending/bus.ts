import { ToolbusError } from '#contracts';
import type { BroadcastDefinition, EventDefinition, PayloadOf, ReplyOf, RequestDefinition } from '#contracts';
import { currentTraceparent } from '#telemetry';
import { type Bodies, CopyGoneError } from '../bodies/bodies';
import { decodeBody, encodeBody } from '../bodies/json-body';
import { headerOf, type Packet } from '../bodies/packet';
import type { PoolOutcome, Refusal } from '../bodies/pool';
import type { RequestRouter } from '../replicas/request-router';
import type { Broadcasts } from './broadcasts';
import type { EventPools } from './event-pools';
import { RequestPools } from './request-pools';

const REQUEST_TIMEOUT_MS = 10_000;

/** How a service speaks to the others. */
export class Bus {
  private readonly pools = new RequestPools(
    (request, pool) => this.ask(request, pool) as Promise<PoolOutcome[]>,
  );

  constructor(
    private readonly router: RequestRouter,
    private readonly events: EventPools,
    private readonly bodies: Bodies,
    private readonly broadcasts: Broadcasts,
  ) {}

  /** Resolves once JetStream has the event. Publishing the same payload again delivers it again. */
  async publish<D extends EventDefinition>(event: D, payload: PayloadOf<D>): Promise<void> {
    await this.events.publish(event.subject, payload);
  }

  /**
   * Rejects with the handler's `ToolbusError`, or with `unavailable`, after which it may still have run.
   * A pooled request shares its time limit with others, and takes none of its own.
   */
  request<D extends RequestDefinition>(
    request: D,
    payload: PayloadOf<D>,
    { timeoutMs }: { timeoutMs?: number } = {},
  ): Promise<ReplyOf<D>> {
    return request.batched ? this.pools.ask(request, payload) : this.ask(request, payload, timeoutMs);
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

  private async ask(
    request: RequestDefinition,
    payload: unknown,
    timeoutMs = request.timeoutMs ?? REQUEST_TIMEOUT_MS,
  ): Promise<unknown> {
    const reply = await this.router.ask(request, await this.pack(payload), timeoutMs);
    const body = await this.read(reply);
    if (!headerOf(reply, 'error')) return body;
    const { code, message, extras } = body as Refusal;
    throw new ToolbusError(code, message, extras);
  }

  private async read(reply: Packet): Promise<unknown> {
    try {
      return decodeBody(await this.bodies.unpack(reply));
    } catch (error) {
      // From a handler, a CopyGoneError would say that its own event is gone, and have it dropped.
      throw error instanceof CopyGoneError ? new ToolbusError(error.code, error.message) : error;
    } finally {
      this.bodies.discard(reply);
    }
  }

  private pack(payload: unknown): Packet | Promise<Packet> {
    return this.bodies.pack(encodeBody(payload), { traceparent: currentTraceparent() });
  }
}
