import { setTimeout as sleep } from 'node:timers/promises';
import { consumerOpts, ErrorCode, type JetStreamPullSubscription, type JsMsg, type NatsError } from 'nats';
import { EVENT_STREAM, eventSubjectsOf } from '../connection/streams';
import { errorMessage } from '../errors';
import type { ReceiverContext } from './receiver';

/** Short, because a frozen replica goes on being sent events until its pull expires. */
const PULL_MS = 2000;
const GRACE_MS = 1000;
const RETRY_MS = 500;

/**
 * Keeps one pull open for as many messages as the receiver can take, and checks the consumer after any failure.
 *
 * It uses the client's older `pullSubscribe`, which alone can be drained. `fetch` and `consume` discard the events
 * that are on their way when they are closed, as `fetch` also is by a short stall, and those come again only after 5 s.
 */
export class EventPuller {
  private subscription?: JetStreamPullSubscription;
  private isStopped = false;
  private needsCheck = true;
  private failedChecks = 0;
  private openPull?: { remaining: number; end(): void };
  private onCapacity?: () => void;

  constructor(
    private readonly context: ReceiverContext,
    /** How many more messages the receiver can take. */
    private readonly capacity: () => number,
    private readonly receive: (event: JsMsg) => void,
  ) {
    context.connection.onReconnect(() => this.failPull());
    void this.run();
  }

  /** To be called when the capacity may have grown. */
  wake(): void {
    this.onCapacity?.();
  }

  /** Resolves once the events that the broker had already sent have been received. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.openPull?.end();
    if (this.subscription) await this.context.connection.drain([this.subscription]);
  }

  private async run(): Promise<void> {
    while (!this.isStopped && !this.context.connection.nats.isClosed()) {
      if (this.needsCheck) await this.subscribe();
      // Even after a failed check: a consumer can have a leader while the cluster's management has none.
      await this.pull();
      if (this.needsCheck) await sleep(RETRY_MS, undefined, { ref: false });
    }
  }

  /** Creates the consumer if it is missing. The new subscription keeps the end of an earlier pull from ending a later one. */
  private async subscribe(): Promise<void> {
    const { connection, streams, service, log } = this.context;
    this.needsCheck = false;
    try {
      await streams.ensureConsumer(service);
      const options = consumerOpts()
        .bind(EVENT_STREAM, service)
        .manualAck()
        .callback((error, event) => this.onMessage(subscription, error, event));
      const subscription = await streams.api.jetstream().pullSubscribe(eventSubjectsOf(service), options);
      const earlier = this.subscription;
      this.subscription = subscription;
      this.failedChecks = 0;
      if (earlier) await connection.drain([earlier]);
    } catch (error) {
      this.needsCheck = true;
      if (++this.failedChecks % 10 === 0)
        log.warn({ reason: errorMessage(error) }, 'Cannot receive events yet');
    }
  }

  /** Resolves when the pull has been filled, has expired or has failed. */
  private async pull(): Promise<void> {
    const { subscription, context } = this;
    while (this.capacity() <= 0) await new Promise<void>((resolve) => (this.onCapacity = resolve));
    if (this.isStopped || !subscription || !context.connection.isConnected) return this.failPull();
    const batch = this.capacity();
    const timer = setTimeout(() => this.failPull(), PULL_MS + GRACE_MS).unref();
    context.connection.enqueue(() => subscription.pull({ batch, expires: PULL_MS }));
    await new Promise<void>((end) => (this.openPull = { remaining: batch, end }));
    clearTimeout(timer);
  }

  private onMessage(from: JetStreamPullSubscription, error: NatsError | null, event: JsMsg | null): void {
    if (event) this.receive(event);
    if (from !== this.subscription || !this.openPull) return;
    if (error && error.code !== ErrorCode.JetStream408RequestTimeout) this.failPull();
    else if (error || --this.openPull.remaining === 0) this.openPull.end();
  }

  private failPull(): void {
    this.needsCheck = true;
    this.openPull?.end();
  }
}
