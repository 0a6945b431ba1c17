import { setTimeout as sleep } from 'node:timers/promises';
import { connect, createInbox, ErrorCode, Events, NatsError } from 'nats';
import type { ConnectionOptions, Msg, NatsConnection, Subscription } from 'nats';
import { ToolbusError } from '#contracts';
import type { Log } from '#telemetry';
import type { NatsMessage } from '../messages/nats-message';
import { errorMessage, unavailable } from '../errors';
import { serverOptions, type TlsFiles } from './server-options';

const RETRY_MS = 500;
const FLUSH_MS = 2000;
const NO_RESPONDERS = 503;

const RECONNECT_OPTIONS: ConnectionOptions = {
  maxReconnectAttempts: -1,
  reconnectTimeWait: RETRY_MS,
  timeout: 5000,
  pingInterval: 2000,
  maxPingOut: 3,
  noAsyncTraces: true,
};

interface Recipient {
  /** For error messages. */
  name: string;
  replica?: string;
  timeoutMs: number;
}

/** No subscriber got the request. */
export class NoRespondersError extends ToolbusError {
  constructor(name: string) {
    super('unavailable', `${name} is not running. Try again shortly.`);
  }
}

interface PendingRequest {
  to: Recipient;
  resolve(reply: Msg): void;
  reject(error: Error): void;
  timer: NodeJS.Timeout;
}

/** The client drops the TLS alert with which a broker refuses its certificate, and times out. */
function reasonFor(error: unknown, { tls }: ConnectionOptions): string {
  const mayBeRefusal = tls && error instanceof NatsError && error.code === ErrorCode.Timeout;
  return mayBeRefusal
    ? 'No answer, or the broker wants a client certificate that it trusts in TOOLBUS_NATS_CERT_FILE.'
    : errorMessage(error);
}

/** A connection to NATS that reconnects without limit, and refuses to send while it is disconnected. */
export class BrokerConnection {
  private connected = true;
  private readonly reconnectListeners: (() => void)[] = [];
  private readonly inbox = createInbox();
  private readonly pending = new Map<string, PendingRequest>();
  private requestCount = 0;
  private commands: (() => void)[] = [];

  static async open(natsUrl: string, tls: TlsFiles, name: string, log: Log): Promise<BrokerConnection> {
    const options = { ...serverOptions(natsUrl, tls), ...RECONNECT_OPTIONS, name };
    for (let attempt = 0; ; attempt++) {
      try {
        return new BrokerConnection(await connect(options), log);
      } catch (error) {
        if (error instanceof NatsError && error.isAuthError()) {
          throw new Error('NATS refused the credentials in NATS_URL.', { cause: error });
        }
        if (attempt % 20 === 0)
          log.warn({ servers: options.servers, reason: reasonFor(error, options) }, 'Waiting for NATS');
        await sleep(RETRY_MS);
      }
    }
  }

  private constructor(
    readonly nats: NatsConnection,
    private readonly log: Log,
  ) {
    this.subscribe(`${this.inbox}.*`, (reply) => this.receiveReply(reply));
    void this.watchStatus();
    void nats.closed().then(() => this.markDisconnected());
  }

  get isConnected(): boolean {
    return this.connected && !this.nats.isClosed();
  }

  onReconnect(listener: () => void): void {
    this.reconnectListeners.push(listener);
  }

  assertConnected(): void {
    if (!this.isConnected) throw unavailable('The message broker cannot be reached.');
  }

  send(subject: string, { data, headers }: NatsMessage, reply?: string): void {
    this.assertConnected();
    this.enqueue(() => this.nats.publish(subject, data, { headers, reply }));
  }

  /**
   * Runs commands in order once this round of the event loop has read all its sockets. They then share one
   * write, where the client would make a system call for each.
   */
  enqueue(command: () => void): void {
    if (this.commands.push(command) === 1) setImmediate(() => this.runCommands());
  }

  /** Unlike the client's own `request`, this fails as soon as the connection or the replica is lost. */
  request(subject: string, message: NatsMessage, to: Recipient): Promise<Msg> {
    return new Promise((resolve, reject) => {
      const inbox = `${this.inbox}.${++this.requestCount}`;
      this.send(subject, message, inbox);
      const timer = setTimeout(() => {
        this.removePending(inbox)?.reject(
          unavailable(`${to.name} did not answer within ${to.timeoutMs} ms.`),
        );
      }, to.timeoutMs);
      this.pending.set(inbox, { to, resolve, reject, timer });
    });
  }

  failRequestsTo(replica: string): void {
    for (const [inbox, { to }] of this.pending) {
      if (to.replica === replica)
        this.removePending(inbox)?.reject(unavailable(`${to.name} stopped answering.`));
    }
  }

  subscribe(subject: string, receive: (message: Msg) => void, queue?: string): Subscription {
    return this.nats.subscribe(subject, {
      queue,
      callback: (error, message) => {
        if (error) return this.log.error({ err: error, subject }, 'NATS refused a subscription');
        try {
          receive(message);
        } catch (err) {
          // An error in a callback would stop the client from reading its socket.
          this.log.error({ err, subject }, 'Could not handle a message');
        }
      },
    });
  }

  /** Ends subscriptions, after taking what the broker has already sent to them. */
  async drain(subscriptions: Pick<Subscription, 'drain' | 'unsubscribe'>[]): Promise<void> {
    await this.tryRoundTrip(() => Promise.all(subscriptions.map((subscription) => subscription.drain())));
    for (const subscription of subscriptions) subscription.unsubscribe();
  }

  /** Waits until the broker has read everything sent so far, unless it does not answer. */
  flush(): Promise<void> {
    return this.tryRoundTrip(() => this.nats.flush());
  }

  async close(): Promise<void> {
    await this.flush();
    await this.nats.close();
  }

  private runCommands(): void {
    // Commands that are added during this loop run too.
    for (const command of this.commands) {
      try {
        command();
      } catch (err) {
        if (!this.nats.isClosed()) this.log.error({ err }, 'The NATS client refused a command');
      }
    }
    this.commands = [];
  }

  private async tryRoundTrip(roundTrip: () => Promise<unknown>): Promise<void> {
    this.runCommands();
    if (!this.isConnected) return;
    await Promise.race([roundTrip().catch(() => undefined), sleep(FLUSH_MS, undefined, { ref: false })]);
  }

  private receiveReply(reply: Msg): void {
    const request = this.removePending(reply.subject);
    if (reply.headers?.code === NO_RESPONDERS) request?.reject(new NoRespondersError(request.to.name));
    else request?.resolve(reply);
  }

  private removePending(inbox: string): PendingRequest | undefined {
    const request = this.pending.get(inbox);
    this.pending.delete(inbox);
    clearTimeout(request?.timer);
    return request;
  }

  private async watchStatus(): Promise<void> {
    for await (const { type, data } of this.nats.status()) {
      if (type === Events.Disconnect) {
        this.log.warn({ server: data }, 'Lost the connection to NATS');
        this.markDisconnected();
      } else if (type === Events.Reconnect) {
        this.log.info({ server: data }, 'Reconnected to NATS');
        this.connected = true;
        for (const listener of this.reconnectListeners) listener();
      } else if (type === Events.Error) {
        this.log.error({ reason: data }, 'NATS reported an error');
      }
    }
  }

  private markDisconnected(): void {
    this.connected = false;
    for (const inbox of this.pending.keys()) {
      this.removePending(inbox)?.reject(unavailable('The connection to the message broker was lost.'));
    }
  }
}
