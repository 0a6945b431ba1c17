import { setImmediate as nextRound } from 'node:timers/promises';
import { Empty } from 'nats';
import { newId, ToolbusError } from '#contracts';
import type { Log } from '#telemetry';
import type { BrokerConnection } from '../connection/broker-connection';
import { BODY_STREAM, BODY_SUBJECT, type Streams } from '../connection/streams';
import { errorMessage } from '../errors';
import { bodyBytesOf, headerOf, type HeaderValues, isLarge } from './nats-message';
import { type NatsMessage, natsMessage, SMALL_BODY_BYTES } from './nats-message';
import { decodeBody } from './payload';

/** Enough for every header, those that a dead letter adds included. */
const HEADER_BYTES = 8192;
const CHUNK_BYTES = 512 * 1024;

/** Shared by all services of the process, since they share its event loop. */
let lastRound: Promise<void> = Promise.resolve();

/** Resolves in a different round of the event loop for each caller, so that other work runs between them. */
function ownRound(): Promise<void> {
  return (lastRound = lastRound.then(() => nextRound()));
}

export class BodyGoneError extends ToolbusError {
  constructor() {
    super('unavailable', 'The message broker no longer has the body of a large message. Try again shortly.');
  }
}

/**
 * Keeps a body that is too large for a NATS message in a stream, in chunks that expire. The client's object
 * store hashes in JavaScript, which stalls the process for seconds on the largest bodies.
 */
export class BodyStore {
  constructor(
    private readonly connection: BrokerConnection,
    private readonly streams: Streams,
    private readonly log: Log,
  ) {}

  fitsInMessage(data: Uint8Array): boolean {
    return data.length <= this.maxInlineBytes;
  }

  /** The message for a body. It is a promise only if the body must be uploaded first. */
  pack(data: Uint8Array, headers: HeaderValues): NatsMessage | Promise<NatsMessage> {
    if (!this.fitsInMessage(data)) return this.upload(data, headers);
    return natsMessage(data, data.length > SMALL_BODY_BYTES ? headers : { ...headers, tenant: undefined });
  }

  /** Parses a message's body. Admit a large message through a `ByteBudget` first. */
  async read(message: NatsMessage, maxDepth?: number): Promise<unknown> {
    if (!isLarge(message)) return decodeBody(message.data, maxDepth);
    const id = headerOf(message, 'bodyId');
    const data = id ? await this.download(id, bodyBytesOf(message)) : message.data;
    await ownRound();
    const body = decodeBody(data, maxDepth);
    // Parsing and handling must not add up to one stall.
    await ownRound();
    return body;
  }

  async isReadable(message: NatsMessage): Promise<boolean> {
    const id = headerOf(message, 'bodyId');
    // The first chunk is the first to expire.
    return !id || (await this.streams.read(BODY_STREAM, chunkSubject(id, 0))) !== undefined;
  }

  /** Deletes the message's chunks, if it has any. Only for a message that has one reader. */
  discard(message: NatsMessage): void {
    const id = headerOf(message, 'bodyId');
    if (!id) return;
    this.streams.api.streams.purge(BODY_STREAM, { filter: chunkSubject(id, '*') }).catch((error: unknown) => {
      this.log.debug({ reason: errorMessage(error) }, 'Could not delete a large body, which will expire');
    });
  }

  private get maxInlineBytes(): number {
    return (this.connection.nats.info?.max_payload ?? 0) - HEADER_BYTES;
  }

  private async upload(data: Uint8Array, headers: HeaderValues): Promise<NatsMessage> {
    this.connection.assertConnected();
    const bodyId = newId();
    // A chunk is read back in base64, which must fit in a message too.
    const size = Math.min(CHUNK_BYTES, Math.floor(this.maxInlineBytes * 0.7));
    for (let offset = 0; offset < data.length; offset += size) {
      await this.streams.store(chunkSubject(bodyId, offset), { data: data.subarray(offset, offset + size) });
    }
    return natsMessage(Empty, { ...headers, bodyId, bodyBytes: String(data.length) });
  }

  private async download(id: string, bytes: number): Promise<Uint8Array> {
    const data = Buffer.alloc(bytes);
    for (let offset = 0; offset < bytes;) {
      const chunk = await this.streams.read(BODY_STREAM, chunkSubject(id, offset));
      if (!chunk?.length) throw new BodyGoneError();
      data.set(chunk, offset);
      offset += chunk.length;
    }
    return data;
  }
}

function chunkSubject(id: string, offset: number | '*'): string {
  return `${BODY_SUBJECT}.${id}.${offset}`;
}
