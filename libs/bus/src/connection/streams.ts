import { setTimeout as sleep } from 'node:timers/promises';
import { AckPolicy, nanos, RetentionPolicy } from 'nats';
import type { ApiError, ConsumerConfig, JetStreamManager, StreamConfig } from 'nats';
import { INTERNAL_PREFIX, type ServiceName } from '#contracts';
import type { Log } from '#telemetry';
import type { NatsMessage } from '../messages/nats-message';
import { errorMessage, NOT_FOUND, withOutageErrors, unavailable, unlessMissing } from '../errors';
import type { BrokerConnection } from './broker-connection';

const HOUR_MS = 3_600_000;

export const ACK_WAIT_MS = 5000;
export const EVENT_STREAM = 'TOOLBUS_EVENTS';
export const DEAD_LETTER_STREAM = 'TOOLBUS_DEAD_LETTERS';
export const DEAD_LETTER_SUBJECT = `${INTERNAL_PREFIX}.dead`;
export const BODY_STREAM = 'TOOLBUS_BODIES';
export const BODY_SUBJECT = `${INTERNAL_PREFIX}.body`;

type StreamLayout = Partial<StreamConfig> & { name: string };

const STREAMS: StreamLayout[] = [
  {
    name: EVENT_STREAM,
    subjects: [`${INTERNAL_PREFIX}.event.>`],
    retention: RetentionPolicy.Workqueue,
    // A service that still waits for the result of an older event has sent it again by then.
    max_age: nanos(HOUR_MS),
  },
  {
    name: DEAD_LETTER_STREAM,
    subjects: [DEAD_LETTER_SUBJECT],
    max_age: nanos(14 * 24 * HOUR_MS),
    max_msgs: 10_000,
    max_bytes: 256 * 1024 * 1024,
  },
  { name: BODY_STREAM, subjects: [`${BODY_SUBJECT}.>`], max_age: nanos(HOUR_MS) },
];

export function eventSubjectsOf(service: ServiceName): string {
  return `${INTERNAL_PREFIX}.event.${service}.>`;
}

/** All replicas of a service share one consumer. */
function consumerOf(service: ServiceName): Partial<ConsumerConfig> {
  return {
    durable_name: service,
    filter_subject: eventSubjectsOf(service),
    ack_policy: AckPolicy.Explicit,
    ack_wait: nanos(ACK_WAIT_MS),
    // Events that are backing off count too, and must not hold up the rest.
    max_ack_pending: 50_000,
  };
}

const TIMEOUT_MS = 3000;
const RETRY_MS = 500;
const STORE = { name: "The message broker's store", timeoutMs: TIMEOUT_MS };

interface ApiResponse {
  error?: ApiError;
  message?: { data?: string };
}

/** Creates Toolbus's streams and consumers, again if the broker loses them, and writes and reads their messages. */
export class Streams {
  /** False from a reconnection until the streams have been checked again. */
  exist = false;
  private checking?: Promise<void>;

  static async create(connection: BrokerConnection, replicas: number, log: Log): Promise<Streams> {
    const api = await connection.nats.jetstreamManager({ checkAPI: false, timeout: TIMEOUT_MS });
    const streams = new Streams(connection, api, replicas, log);
    connection.onReconnect(() => void streams.restore());
    await streams.restore();
    return streams;
  }

  private constructor(
    private readonly connection: BrokerConnection,
    readonly api: JetStreamManager,
    private readonly replicas: number,
    private readonly log: Log,
  ) {}

  /** Resolves once a stream has the message. A second try may store it twice, which handlers allow for. */
  async store(subject: string, message: NatsMessage): Promise<void> {
    try {
      await this.request(subject, message);
    } catch {
      await this.ensure();
      await this.request(subject, message);
    }
  }

  /**
   * The body of the last message on a subject, from the stream's leader. The client's `getMessage` decodes
   * base64 in JavaScript, which is too slow for the chunks of a large body.
   */
  async read(stream: string, subject: string): Promise<Uint8Array | undefined> {
    const data = Buffer.from(JSON.stringify({ last_by_subj: subject }));
    const { message } = await this.request(`$JS.API.STREAM.MSG.GET.${stream}`, { data });
    return message && Buffer.from(message.data ?? '', 'base64');
  }

  async ensureConsumer(service: ServiceName): Promise<void> {
    await this.ensure();
    const { consumers, streams } = this.api;
    const consumer = await unlessMissing('consumer', consumers.info(EVENT_STREAM, service));
    if (consumer) {
      const { state } = await streams.info(EVENT_STREAM);
      if (consumer.delivered.stream_seq <= state.last_seq) return;
      // A crash cost the stream its tail, so the consumer would skip the events that reuse those numbers.
      await unlessMissing('consumer', consumers.delete(EVENT_STREAM, service));
    }
    await consumers.add(EVENT_STREAM, consumerOf(service));
  }

  private async request(subject: string, message: NatsMessage): Promise<ApiResponse> {
    const response = (await this.connection.request(subject, message, STORE)).json<ApiResponse>();
    const { error } = response;
    if (!error || error.err_code === NOT_FOUND.message) return response;
    throw unavailable(`${STORE.name} failed (${error.description}).`);
  }

  private async restore(): Promise<void> {
    this.exist = false;
    for (let attempt = 0; !this.exist && !this.connection.nats.isClosed(); attempt++) {
      try {
        await this.ensure();
      } catch (error) {
        if (attempt % 20 === 0) this.log.warn({ reason: errorMessage(error) }, 'Waiting for JetStream');
        await sleep(RETRY_MS);
      }
    }
  }

  private ensure(): Promise<void> {
    this.checking ??= withOutageErrors(async () => {
      this.connection.assertConnected();
      for (const layout of STREAMS) await this.ensureStream(layout);
      this.exist = true;
    }).finally(() => (this.checking = undefined));
    return this.checking;
  }

  private async ensureStream(layout: StreamLayout): Promise<void> {
    const { streams } = this.api;
    const num_replicas = this.replicas;
    const found = await unlessMissing('stream', streams.info(layout.name));
    if (!found) {
      await streams.add({ ...layout, num_replicas });
      return;
    }
    if (found.config.num_replicas < num_replicas) await streams.update(layout.name, { num_replicas });
    if (layout.max_bytes && found.config.max_bytes < 0) {
      // A limit below the stream's present size would delete messages.
      await streams.update(layout.name, { max_bytes: Math.max(layout.max_bytes, found.state.bytes) });
    }
  }
}
