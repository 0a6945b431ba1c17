import { addAbortSignal, Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { decodeText } from './charset';

/** Has one reader, which waits for each chunk before it asks for the next. */
export interface ReplyBody {
  /** The next chunk, or nothing at the end. */
  read(): Promise<Buffer | undefined>;
  /** Ends the connection, unless the whole body has arrived. */
  cancel(): void;
}

const BUFFERED_BYTES = 64 * 1024;

// These flush modes accept the empty body that some servers label as compressed.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

/** Takes a body from undici with back-pressure, and gives it to its reader decompressed. */
export class IncomingBody implements ReplyBody {
  private readonly received = new Readable({
    highWaterMark: BUFFERED_BYTES,
    read: () => this.hasEnded || this.controller.resume(),
  });
  private readonly output: Readable;
  private wakeReader?: () => void;
  /** NaN without a Content-Length. */
  private bytesToCome: number;
  private hasEnded = false;
  private failure?: Error;

  constructor(
    private readonly controller: Dispatcher.DispatchController,
    headers: Record<string, string>,
    signal: AbortSignal | undefined,
  ) {
    this.bytesToCome = Number(headers['content-length']);
    const decompressor = DECOMPRESSORS.get(headers['content-encoding']?.toLowerCase() ?? '')?.();
    decompressor?.on('error', () => this.cancel());
    if (decompressor && signal) addAbortSignal(signal, decompressor);
    this.output = decompressor ? this.received.pipe(decompressor) : this.received;
    for (const event of ['readable', 'close']) this.output.on(event, () => this.wakeReader?.());
  }

  push(chunk: Buffer): void {
    if (this.hasEnded || chunk.length === 0) return;
    this.bytesToCome -= chunk.length;
    // Paused on a body's last byte, undici reports the reply as lost if the server then closes the connection.
    if (!this.received.push(chunk) && this.bytesToCome !== 0) this.controller.pause();
  }

  /** A failure is thrown only after what had arrived has been read. */
  end(failure?: Error): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.failure = failure;
    this.received.push(null);
  }

  async read(): Promise<Buffer | undefined> {
    const { output } = this;
    while (!output.destroyed) {
      const chunk = output.read() as Buffer | null;
      if (chunk) return chunk;
      await new Promise<void>((resolve) => (this.wakeReader = resolve));
    }
    const failure = output.errored ?? this.failure;
    if (failure) throw failure;
    if (!output.readableEnded) throw new Error('The reply was not read to its end');
    return undefined;
  }

  cancel(): void {
    if (!this.hasEnded) this.controller.abort(new Error('The reply was not read to its end'));
    this.output.destroy();
  }
}

/** Reads at most `maxBytes`, and drops the rest. */
export async function readBytes(
  body: ReplyBody,
  maxBytes: number,
): Promise<{ bytes: Buffer; truncated: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    while (size <= maxBytes) {
      const chunk = await body.read();
      if (!chunk) break;
      chunks.push(chunk);
      size += chunk.length;
    }
  } finally {
    body.cancel();
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), truncated: size > maxBytes };
}

export async function readText(
  body: ReplyBody,
  maxBytes: number,
  contentType?: string,
): Promise<{ text: string; truncated: boolean }> {
  const { bytes, truncated } = await readBytes(body, maxBytes);
  return { text: decodeText(bytes, contentType), truncated };
}
