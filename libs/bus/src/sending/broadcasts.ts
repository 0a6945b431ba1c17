import type { Msg, Subscription } from 'nats';
import type { BroadcastDefinition } from '#contracts';
import type { Log } from '#telemetry';
import type { BrokerConnection } from '../connection/broker-connection';
import type { BodyStore } from '../messages/body-store';
import { ByteBudget } from '../messages/byte-budget';
import { isLarge } from '../messages/nats-message';
import { checkedPayload, decodeBody, encodeBody } from '../messages/payload';
import { KeyedQueue } from './keyed-queue';

const SUBJECT_TOKEN = /^[\w-]{1,128}$/;
/** In each direction. Queued bodies are buffers, which are outside the heap. */
const MAX_QUEUED_BYTES = 256 * 1024 * 1024;
/** Counted for each queued broadcast beside its body, which bounds their number too. */
const OVERHEAD_BYTES = 4096;

interface Listener {
  subject: string;
  broadcast: BroadcastDefinition;
  /** Unset once it has stopped listening. */
  receive?: (payload: unknown, key: string) => void;
}

/** Sends and receives broadcasts. A large one takes a while, so those behind it queue to keep their order. */
export class Broadcasts {
  private readonly outgoing = new KeyedQueue<string>(MAX_QUEUED_BYTES, (err, subject) =>
    this.logUnsent(err, subject),
  );
  private readonly incoming = new KeyedQueue<Listener>(MAX_QUEUED_BYTES, (err, { subject }) =>
    this.log.error({ err, subject }, 'Could not handle a broadcast'),
  );
  private readonly budget = new ByteBudget();

  constructor(
    private readonly connection: BrokerConnection,
    private readonly bodies: BodyStore,
    private readonly log: Log,
  ) {}

  send(broadcast: BroadcastDefinition, key: string, payload: unknown): void {
    const subject = subjectOf(broadcast, key);
    if (!this.connection.isConnected) return;
    try {
      this.sendInOrder(subject, encodeBody(payload));
    } catch (error) {
      this.logUnsent(error, subject);
    }
  }

  listen(broadcast: BroadcastDefinition, key: string, receive: Listener['receive']): () => void {
    const subject = key === '*' ? `${broadcast.subject}.*` : subjectOf(broadcast, key);
    const listener: Listener = { subject, broadcast, receive };
    let subscription: Subscription | undefined;
    this.connection.enqueue(() => {
      subscription = this.connection.subscribe(subject, (message) => this.receiveInOrder(listener, message));
    });
    return () => {
      // The client keeps an ended subscription for a while, which must not keep the listener's closure too.
      listener.receive = undefined;
      this.connection.enqueue(() => subscription?.unsubscribe());
    };
  }

  /** Resolves once the queued broadcasts have been sent. */
  flush(): Promise<void> {
    return this.outgoing.idle();
  }

  private sendInOrder(subject: string, data: Uint8Array): void {
    if (this.bodies.fitsInMessage(data) && !this.outgoing.has(subject))
      return this.connection.send(subject, { data });
    this.outgoing.add(subject, data.length + OVERHEAD_BYTES, async () =>
      this.connection.send(subject, await this.bodies.pack(data, {})),
    );
  }

  private receiveInOrder(listener: Listener, message: Msg): void {
    const { subject, payload } = listener.broadcast;
    const key = message.subject.slice(subject.length + 1);
    const deliver = (body: unknown): void => listener.receive?.(checkedPayload(body, payload), key);
    if (!isLarge(message) && !this.incoming.has(listener)) return deliver(decodeBody(message.data));
    const readAndDeliver = async (): Promise<void> => {
      if (listener.receive) deliver(await this.bodies.read(message));
    };
    // A broadcast names no tenant, so the budget is shared out by key.
    this.incoming.add(listener, message.data.length + OVERHEAD_BYTES, () =>
      isLarge(message) ? this.budget.run(message, key, readAndDeliver) : readAndDeliver(),
    );
  }

  private logUnsent(err: unknown, subject: string): void {
    this.log.warn({ err, subject }, 'Dropped a broadcast');
  }
}

function subjectOf(broadcast: BroadcastDefinition, key: string): string {
  if (!SUBJECT_TOKEN.test(key))
    throw new TypeError('A broadcast key is 1 to 128 of letters, digits, "_" and "-".');
  return `${broadcast.subject}.${key}`;
}
