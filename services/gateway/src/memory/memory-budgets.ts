import { Injectable } from '@nestjs/common';
import { LIMITS, type ServiceName, ToolbusError } from '#contracts';
import { Budget, type Reservation, type WaitOptions } from './budget';

const MIB = 1024 * 1024;

/** Messages up to this size are bounded by count alone, and never wait for memory. */
export const SMALL_MESSAGE_BYTES = 16 * 1024;
/** The holder of what arrives without a valid key. */
export const ANONYMOUS = 'anonymous';
/** How long a request body may wait before it is read from its connection. */
export const RECEIVE_WAIT_MS = 2000;
/** How long a request that has arrived may wait to be parsed, or for its reply to be read. */
export const REQUEST_WAIT_MS = 10_000;

/** A reply's size is not known before it is read. This is the size of a full page. */
const READ_BYTES = 8 * MIB;
const READS_PER_SERVICE = 16;
const POLLS_PER_SERVICE = 64;
const FILE_TRANSFERS = 128;

/** The decoded text, its parsed strings, and the text that is sent on. */
const HEAP_BYTES_PER_BYTE = 3;
const HEAP_BYTES_PER_VALUE = 48;
const VALUE_STARTS = new Uint8Array(256).map((_, byte) => Number('{[,'.includes(String.fromCharCode(byte))));
/** The rest of a string that is a data URL, or the value of `data`. */
const FILE_TEXT = /(?:;base64,|"data"\s{0,8}:\s{0,8}")[^"]*/gi;

export const TOO_MUCH_BESIDE_FILES = new ToolbusError(
  'too_large',
  `Apart from its files, the body must be at most ${LIMITS.requestBytes} bytes.`,
);

/** A request's bytes. They can be taken only once, so that a request that goes on to wait does not keep them. */
export class RequestBody {
  constructor(
    private bytes: Uint8Array | undefined,
    public reservation?: Pick<Reservation, 'release'>,
  ) {}

  get size(): number {
    return this.bytes?.length ?? 0;
  }

  /** An estimate. A body of many tiny values takes over twenty times its size. */
  get parsedSize(): number {
    const bytes = this.bytes ?? [];
    let values = 0;
    for (let at = 0; at < bytes.length; at++) values += VALUE_STARTS[bytes[at]!]!;
    return bytes.length * HEAP_BYTES_PER_BYTE + values * HEAP_BYTES_PER_VALUE;
  }

  /** An estimate for JSON, which may be too low but never misses a value. */
  get sizeBesideFiles(): number {
    const { buffer, byteOffset, length } = this.bytes ?? new Uint8Array();
    return Buffer.from(buffer, byteOffset, length).toString('latin1').replace(FILE_TEXT, '').length;
  }

  take(): Uint8Array | undefined {
    const { bytes } = this;
    this.bytes = undefined;
    this.reservation?.release();
    return bytes;
  }
}

/** The memory that large messages may take in this process, sized for a heap of 512 MB. */
@Injectable()
export class MemoryBudgets {
  /** Request bodies, from before they are received until they are parsed. Outside the heap. */
  readonly received = new Budget(192 * MIB);
  /** Replies and events, from before they are read until the client has taken them. Outside the heap. */
  readonly unsent = new Budget(320 * MIB);
  /** Files on their way, each with a few of its pieces in memory. Outside the heap. */
  readonly uploads = new Budget(FILE_TRANSFERS);
  readonly downloads = new Budget(FILE_TRANSFERS);
  /** Parsed request bodies, until the service that owns the operation has them. */
  private readonly parsed = new Budget(192 * MIB);
  private readonly slots = new Map<string, Budget>();

  async reserveParsing(holder: string, body: RequestBody | undefined): Promise<Reservation | undefined> {
    if (!body || body.size <= SMALL_MESSAGE_BYTES) return undefined;
    // Only files may make a body larger than usual. One of many values would fill the heap.
    if (body.size > LIMITS.requestBytes && body.sizeBesideFiles > LIMITS.requestBytes)
      throw TOO_MUCH_BESIDE_FILES;
    return this.parsed.reserve(holder, body.parsedSize, { waitMs: REQUEST_WAIT_MS });
  }

  /** A reply to a write cannot wait once it exists. So the write waits, while earlier replies take too much. */
  async waitForUnsentReplies(holder: string, signal: AbortSignal): Promise<void> {
    if (!this.unsent.isOverdrawn(holder)) return;
    (await this.unsent.reserve(holder, 1, { waitMs: REQUEST_WAIT_MS, signal })).release();
  }

  /** Runs a read whose reply may be large, once few others run and the holder's clients have room for it. */
  read<T>(service: ServiceName, holder: string, read: () => Promise<T>, options: WaitOptions): Promise<T> {
    return holding(this.slotsFor(service, READS_PER_SERVICE).reserve(holder, 1, options), () =>
      holding(this.unsent.reserve(holder, READ_BYTES, options), read),
    );
  }

  /** For a read that usually finds nothing new. It has slots of its own, so that it delays no client's read. */
  poll<T>(service: ServiceName, holder: string, read: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return holding(this.slotsFor(`${service} polls`, POLLS_PER_SERVICE).reserve(holder, 1, { signal }), read);
  }

  /** Kept apart by service, so that one that hangs does not hold up reads from the others. */
  private slotsFor(name: string, count: number): Budget {
    if (!this.slots.has(name)) this.slots.set(name, new Budget(count));
    return this.slots.get(name)!;
  }
}

async function holding<T>(reserving: Promise<Reservation>, work: () => Promise<T>): Promise<T> {
  const reservation = await reserving;
  try {
    return await work();
  } finally {
    reservation.release();
  }
}
