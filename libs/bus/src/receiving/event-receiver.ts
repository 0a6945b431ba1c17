import type { JsMsg } from 'nats';
import { isOutage } from '#contracts';
import { ACK_WAIT_MS } from '../connection/streams';
import { errorMessage } from '../errors';
import { Batch, EVENTS_PER_BATCH, parseBatchSubject } from '../messages/batch';
import { BodyGoneError } from '../messages/body-store';
import { ByteBudget } from '../messages/byte-budget';
import { headerOf, isLarge, type ReceivedMessage } from '../messages/nats-message';
import { checkedPayload, encodeBody, InvalidMessageError, tenantOf } from '../messages/payload';
import { EventPuller } from './event-puller';
import type { Handlers } from './handlers';
import { failureFields, logFields, type Receiver, type ReceiverContext } from './receiver';

/** Of small events. Enough at once for batched writes to fill. */
export const MAX_EVENTS_IN_FLIGHT = 256;
const WORKING_INTERVAL_MS = ACK_WAIT_MS / 4;
const MAX_DELIVERIES = 5;
const FIRST_NAK_DELAY_MS = 100;
const LONGEST_NAK_DELAY_MS = 3000;

/** Handles a service's events, and acknowledges each when its handler has resolved. */
export class EventReceiver implements Receiver {
  private readonly unacknowledged = new Map<JsMsg, Promise<void>>();
  private freeSlots = MAX_EVENTS_IN_FLIGHT;
  private readonly budget = new ByteBudget();
  private readonly workingTimer = setInterval(() => this.reportWorking(), WORKING_INTERVAL_MS).unref();
  private readonly puller: EventPuller;

  constructor(
    private readonly context: ReceiverContext,
    private readonly handlers: Handlers,
  ) {
    // Any message may turn out to be a full batch.
    const capacity = (): number => Math.floor(this.freeSlots / EVENTS_PER_BATCH);
    this.puller = new EventPuller(context, capacity, (event) => this.receive(event));
  }

  async drain(): Promise<void> {
    await this.puller.stop();
    this.budget.rejectWaiting();
    await Promise.all(this.unacknowledged.values());
    clearInterval(this.workingTimer);
  }

  private receive(event: JsMsg): void {
    // A large event is bounded by its bytes and takes no slot, so that small ones are still pulled while it waits.
    const handled = isLarge(event)
      ? this.budget.run(event, headerOf(event, 'tenant'), () => this.handle(event))
      : this.handleInSlots(event);
    const settled = handled
      .then(
        () => this.acknowledge(event),
        (error: unknown) => this.fail(event, error),
      )
      .catch((error: unknown) => {
        const fields = { ...logFields(event), reason: errorMessage(error) };
        this.context.log.warn(fields, 'Could not acknowledge an event, so it will be delivered again');
      })
      .then(() => void this.unacknowledged.delete(event));
    this.unacknowledged.set(event, settled);
  }

  private async handleInSlots(event: JsMsg): Promise<void> {
    let held = parseBatchSubject(event.subject)?.size ?? 1;
    this.freeSlots -= held;
    const release = (slots: number): void => {
      held -= slots;
      this.freeSlots += slots;
      this.puller.wake();
    };
    try {
      // One slow event must not hold the slots of its whole batch.
      await this.handle(event, () => release(1));
    } finally {
      release(held);
    }
  }

  private handle(event: JsMsg, onItemHandled?: () => void): Promise<unknown> {
    const batch = parseBatchSubject(event.subject);
    if (!batch) return this.handlers.run(event);
    return this.handleBatch(
      { subject: batch.subject, data: event.data, headers: event.headers },
      onItemHandled,
    );
  }

  /** An event that fails is stored again alone, so that the others of its batch are not repeated with it. */
  private async handleBatch(message: ReceivedMessage, onItemHandled?: () => void): Promise<void> {
    const { bodies, streams, log } = this.context;
    let isHandled: boolean[] = [];
    try {
      isHandled = await this.handlers.runBatch(message, (result, traceparent) =>
        result.then(
          () => {
            onItemHandled?.();
            return true;
          },
          (error: unknown) => {
            log.warn(failureFields(message, error, traceparent), 'An event will be delivered again');
            return false;
          },
        ),
      );
      if (!isHandled.includes(false)) return;
    } catch (error) {
      // One event that nests too deeply makes its batch unreadable, so all are stored again alone.
      if (!(error instanceof InvalidMessageError)) throw error;
    }
    // Read again, because a handler may have altered its payload.
    const batch = checkedPayload(await bodies.read(message, Infinity), Batch) as Batch;
    for (const { traceparent, payload } of batch.filter((_, index) => !isHandled[index])) {
      const headers = { traceparent, tenant: tenantOf(payload) };
      await streams.store(message.subject, await bodies.pack(encodeBody(payload), headers));
    }
  }

  private acknowledge(event: JsMsg): void {
    this.respond(() => event.ack());
    this.context.bodies.discard(event);
  }

  private async fail(event: JsMsg, error: unknown): Promise<void> {
    const { deadLetters, log } = this.context;
    const deliveries = event.info.deliveryCount;
    const fields = { ...failureFields(event, error), deliveries };
    if (error instanceof BodyGoneError) {
      log.warn(fields, 'Dropped an event whose body is gone');
      this.respond(() => event.ack());
    } else if (error instanceof InvalidMessageError || (!isOutage(error) && deliveries >= MAX_DELIVERIES)) {
      await deadLetters.add(event, errorMessage(error), deliveries);
      log.error(fields, 'An event became a dead letter');
      this.respond(() => event.ack());
    } else {
      log.warn(fields, 'An event will be delivered again');
      this.respond(() =>
        event.nak(Math.min(FIRST_NAK_DELAY_MS * 2 ** (deliveries - 1), LONGEST_NAK_DELAY_MS)),
      );
    }
  }

  private respond(command: () => void): void {
    this.context.connection.assertConnected();
    this.context.connection.enqueue(command);
  }

  /** Keeps the broker from delivering events again that are waiting or being handled here. */
  private reportWorking(): void {
    if (!this.context.connection.isConnected) return;
    for (const event of this.unacknowledged.keys()) event.working();
  }
}
