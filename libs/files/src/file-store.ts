import { createHash } from 'node:crypto';
import type { AbortUpload, BeginUpload, DescribeFiles, FinishUpload, HoldFiles } from '#contracts';
import type { FileAccess, NewFile, PayloadOf, ReadFilePiece, ReplyOf, RequestDefinition } from '#contracts';
import type { StoredFile, WriteFilePiece } from '#contracts';
import { FILE_PIECE_BYTES, isFileId, LIMITS, newId, notFound, ToolbusError } from '#contracts';
import { inPieces } from './pieces';

export type FileBytes = AsyncIterable<Uint8Array> | Uint8Array;

export interface OpenFile {
  file: StoredFile;
  /** Each piece is fetched when it is asked for, and nothing needs closing. Iterating again starts over. */
  bytes: AsyncIterable<Uint8Array>;
}

type Handler<D extends RequestDefinition> = (payload: PayloadOf<D>) => Promise<ReplyOf<D>>;

/** What the orchestrator answers, over the bus or within itself. */
export interface FileRequests {
  begin: Handler<typeof BeginUpload>;
  write: Handler<typeof WriteFilePiece>;
  finish: Handler<typeof FinishUpload>;
  abort: Handler<typeof AbortUpload>;
  read: Handler<typeof ReadFilePiece>;
  describe: Handler<typeof DescribeFiles>;
  hold: Handler<typeof HoldFiles>;
}

export function fileTooLarge(): ToolbusError {
  return new ToolbusError('too_large', `A file may have at most ${LIMITS.fileBytes} bytes (25 MiB).`);
}

/** Stores and reads files, holding one piece of each at a time. */
export abstract class FileStore {
  constructor(private readonly requests: FileRequests) {}

  /** Stores all of it or nothing. An error of `bytes` is rethrown, and an early refusal leaves them unread. */
  async store(file: NewFile, bytes: FileBytes): Promise<StoredFile> {
    const isWhole = bytes instanceof Uint8Array;
    const size = isWhole ? bytes.length : file.size;
    if ((size ?? 0) > LIMITS.fileBytes) throw fileTooLarge();
    const upload = { tenant_id: file.context.tenant_id, upload_id: newId() };
    try {
      const { is_stored } = await this.requests.begin({ ...upload, file: { ...file, size } });
      const sent = await digested(isWhole ? [bytes] : bytes, async (offset, piece) => {
        if (!is_stored) await this.requests.write({ ...upload, offset, data: piece.toString('base64') });
      });
      if (size !== undefined && sent.size !== size)
        throw new ToolbusError(
          'invalid_request',
          `The file has ${sent.size} bytes, and ${size} were announced.`,
        );
      return await this.requests.finish({ ...upload, file, ...sent });
    } catch (error) {
      // If this fails too, the upload expires.
      await this.requests.abort(upload).catch(() => undefined);
      throw error;
    }
  }

  /** Throws `not_found`, also from `bytes` if the file is deleted meanwhile. */
  async open(access: FileAccess, id: string, offset = 0): Promise<OpenFile> {
    if (!isFileId(id)) throw notFound('file', id);
    const read = (from: number): ReturnType<FileRequests['read']> =>
      this.requests.read({ ...access, id, offset: from });
    let first: ReplyOf<typeof ReadFilePiece> | undefined = await read(offset);
    const { file } = first;
    async function* pieces(): AsyncGenerator<Uint8Array> {
      for (let position = offset; position < file.size;) {
        const piece = first ?? (await read(position));
        first = undefined;
        // Its id has been used again since it was deleted.
        if (piece.file.created_at !== file.created_at) throw notFound('file', id);
        const bytes = Buffer.from(piece.data, 'base64');
        position += bytes.length;
        yield bytes;
      }
    }
    return { file, bytes: { [Symbol.asyncIterator]: pieces } };
  }

  /** Those that exist and may be used, each once and in the order of `ids`. Their ids are in lower case. */
  async describe(access: FileAccess, ids: string[]): Promise<StoredFile[]> {
    const wanted = ids.filter(isFileId);
    return wanted.length === 0 ? [] : (await this.requests.describe({ ...access, ids: wanted })).files;
  }

  /**
   * Like `describe`, and makes a conversation or a standalone call hold them. Call it before the commit that names
   * them. The holder need not exist yet: if it never does, the hold lapses and leaves the files as they were.
   * Throws `not_found` for a conversation that has been deleted.
   */
  async attach(access: FileAccess, ids: string[], holder_id: string): Promise<StoredFile[]> {
    const wanted = ids.filter(isFileId);
    return wanted.length === 0 ? [] : (await this.requests.hold({ ...access, ids: wanted, holder_id })).files;
  }
}

/** Passes on each piece, and gives the size and hash of them all. */
async function digested(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  write: (offset: number, piece: Buffer) => Promise<void>,
): Promise<{ size: number; sha256: string }> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const piece of inPieces(withinLimit(chunks), FILE_PIECE_BYTES)) {
    hash.update(piece);
    await write(size, piece);
    size += piece.length;
  }
  return { size, sha256: hash.digest('hex') };
}

async function* withinLimit(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > LIMITS.fileBytes) throw fileTooLarge();
    yield chunk;
  }
}
