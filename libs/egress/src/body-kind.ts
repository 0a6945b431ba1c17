import { StringDecoder } from 'node:string_decoder';
import { bareMediaType, isTextType } from '#contracts';

/** How much of a body decides, as in the MIME Sniffing Standard. */
const HEAD_BYTES = 1445;
/** That standard's "binary data bytes", and the start of a PDF, which may have none of them. */
// eslint-disable-next-line no-control-regex -- these bytes are what is sought
const BINARY = /[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]|^%PDF-/;
const ONLY_BYTES = /\/octet-stream\s*$/i;
const SAYS_NOTHING = /^(application|binary)\/(octet-stream|unknown)$|^[^/]*$|\*/;

interface PeekedBody {
  /** Enough for `looksBinary`. */
  head: Buffer;
  /** All of it, from the start. It can be read once. */
  chunks: AsyncIterable<Uint8Array>;
}

/** Whether a Content-Type calls its body text or a file. With none, or a generic one, only the bytes can tell. */
export function declaredKindOf(contentType = ''): 'text' | 'file' | undefined {
  if (SAYS_NOTHING.test(bareMediaType(contentType))) return undefined;
  return isTextType(contentType) ? 'text' : 'file';
}

/** Whether the first bytes could not be text. A short binary body may have no control byte, and is then told by its type. */
export function looksBinary(bytes: Uint8Array, contentType = ''): boolean {
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES));
  // The decoder keeps back a character that the head has cut in two.
  const isGarbled = (): boolean => new StringDecoder().write(head).includes('\ufffd');
  return BINARY.test(head.toString('latin1')) || (ONLY_BYTES.test(contentType) && isGarbled());
}

export async function peek(read: () => Promise<Uint8Array | undefined>): Promise<PeekedBody> {
  const first: Uint8Array[] = [];
  let size = 0;
  let chunk: Uint8Array | undefined;
  while (size < HEAD_BYTES && (chunk = await read())) {
    first.push(chunk);
    size += chunk.length;
  }
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* first.splice(0);
    while (chunk && (chunk = await read())) yield chunk;
  }
  return { head: Buffer.concat(first, Math.min(size, HEAD_BYTES)), chunks: chunks() };
}
