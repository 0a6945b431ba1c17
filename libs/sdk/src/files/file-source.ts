import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isAnyArrayBuffer } from 'node:util/types';
import { lookup } from 'mime-types';
import { LIMITS, UNKNOWN_MEDIA_TYPE } from '#contracts';
import { ToolbusError } from '../errors';

/** A `Blob` brings its type, and a `File` its name too. */
export type Bytes = Uint8Array | ArrayBuffer | Blob;

/** A string or a URL is a path. A stream may be Node's or the web's. */
export type FileSource = Bytes | AsyncIterable<Uint8Array> | string | URL;

export interface FileDetails {
  /** Default: a `Blob`'s type, or else what the name's extension stands for. */
  media_type?: string;
  name?: string;
}

export function isBytes(value: unknown): value is Bytes {
  const isUint8Array =
    ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === 'Uint8Array';
  return isUint8Array || isAnyArrayBuffer(value) || value instanceof Blob;
}

export function detailsOf(
  source: FileSource,
  { media_type, name = nameOf(source) }: FileDetails = {},
): FileDetails & { media_type: string } {
  const own = source instanceof Blob && source.type;
  return { media_type: media_type || own || lookup(name ?? '') || UNKNOWN_MEDIA_TYPE, name };
}

/** Reads all of it, since a stream could not be sent again after an outage. */
export async function readSource(source: FileSource): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunksOf(source)) {
    if (typeof chunk === 'string') throw new TypeError('A stream must give bytes. Open it with no encoding.');
    if ((size += chunk.length) > LIMITS.fileBytes)
      throw new ToolbusError('too_large', `A file may have at most ${LIMITS.fileBytes} bytes (25 MiB).`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function chunksOf(source: FileSource): AsyncIterable<Uint8Array> | Uint8Array[] {
  if (typeof source === 'string' || source instanceof URL) return createReadStream(source);
  if (source instanceof Blob) return source.stream();
  if (isAnyArrayBuffer(source)) return [new Uint8Array(source)];
  return ArrayBuffer.isView(source) ? [source] : source;
}

function nameOf(source: FileSource): string | undefined {
  if (typeof source === 'string') return basename(source);
  if (source instanceof URL) return basename(fileURLToPath(source));
  const { name, path } = source as { name?: unknown; path?: unknown };
  if (typeof path === 'string') return basename(path);
  return typeof name === 'string' ? name : undefined;
}
