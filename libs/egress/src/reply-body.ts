import { addAbortSignal, pipeline, Readable, type Transform } from 'node:stream';

const BUFFERED_BYTES = 64 * 1024;

/** Has one reader, who waits for each chunk before asking for the next. */
export interface ReplyBody {
  /** The next chunk, or nothing at the end. */
  read(): Promise<Buffer | undefined>;
  /** Ends the connection, unless the whole body has arrived. */
  cancel(): void;
}

interface Source {
  pause(): void;
  resume(): void;
  cancel(): void;
}

/** A body as its connection delivers it. A Node stream would cost as much as the rest of the request. */
export class ArrivingBody implements ReplyBody {
  private chunks: Buffer[] = [];
  private bytes = 0;
  private hasEnded = false;
  private failure?: Error;
  private wake?: () => void;

  constructor(private readonly source: Source) {}

  push(chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.chunks.push(chunk);
    this.bytes += chunk.length;
    if (this.bytes >= BUFFERED_BYTES) this.source.pause();
    this.wake?.();
  }

  /** After a failure, what had arrived can still be read. */
  end(failure?: Error): void {
    this.hasEnded = true;
    this.failure = failure;
    this.wake?.();
  }

  async read(): Promise<Buffer | undefined> {
    while (this.bytes === 0 && !this.hasEnded) await new Promise<void>((resolve) => (this.wake = resolve));
    const { chunks, bytes } = this;
    if (bytes === 0 && this.failure) throw this.failure;
    this.chunks = [];
    this.bytes = 0;
    if (!this.hasEnded) this.source.resume();
    return chunks.length > 1 ? Buffer.concat(chunks, bytes) : chunks[0];
  }

  cancel(): void {
    if (!this.hasEnded) this.source.cancel();
  }
}

/** The body as it comes out of `transform`. */
export function transformed(
  body: ReplyBody,
  transform: Transform,
  signal: AbortSignal | undefined,
): ReplyBody {
  const input = new Readable({
    read: () =>
      void body.read().then(
        (chunk) => input.push(chunk ?? null),
        (error: Error) => input.destroy(error),
      ),
  });
  if (signal) addAbortSignal(signal, transform);
  // Errors reach whoever reads the result.
  const chunks: AsyncIterator<Buffer, undefined> = pipeline(input, transform, () => body.cancel())[
    Symbol.asyncIterator
  ]();
  return {
    read: async () => (await chunks.next()).value,
    cancel: () => void transform.destroy(),
  };
}

const utf8 = new TextDecoder();

/** Reads at most `maxBytes`, and drops the rest. */
export async function readText(
  body: ReplyBody,
  maxBytes: number,
  onProgress?: (bytesSoFar: number) => Promise<void> | undefined,
): Promise<{ text: string; truncated: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    while (size <= maxBytes) {
      const chunk = await body.read();
      if (!chunk) break;
      chunks.push(chunk);
      size += chunk.length;
      await onProgress?.(size);
    }
  } finally {
    body.cancel();
  }
  return { text: utf8.decode(Buffer.concat(chunks, Math.min(size, maxBytes))), truncated: size > maxBytes };
}
