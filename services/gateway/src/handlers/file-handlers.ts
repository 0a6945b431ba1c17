import { Injectable } from '@nestjs/common';
import {
  CreateFile,
  fileAccessOf,
  GetFileContent,
  LIMITS,
  type NewFile,
  type PayloadOf,
  type StoredFile,
  UNKNOWN_MEDIA_TYPE,
} from '#contracts';
import { assertBase64, FileClient, fileTooLarge } from '#files';
import { Lifecycle } from '#runtime';
import { canonicalType, InlineFiles } from '../files/inline-files';
import { Transfer } from '../files/transfer';
import type { Budget } from '../memory/budget';
import { MemoryBudgets, REQUEST_WAIT_MS } from '../memory/memory-budgets';
import { type Client, type Download, handle, type Reply, type Upload } from '../requests/api-request';

@Injectable()
export class FileHandlers {
  readonly handlers = [
    handle(CreateFile, async (request, client) => ({
      status: 201,
      body: await this.create(request, client),
    })),
    handle(GetFileContent, (request, client) => this.open(request, client)),
  ];

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly files: FileClient,
    private readonly inlineFiles: InlineFiles,
    private readonly lifecycle: Lifecycle,
  ) {}

  private async create(request: PayloadOf<typeof CreateFile>, client: Client): Promise<StoredFile> {
    const { caller, query, body, request_id: id, fingerprint } = request;
    const { upload, signal } = client;
    if ((upload?.size ?? 0) > LIMITS.fileBytes) throw fileTooLarge();
    assertBase64(body.data, 'data');
    const { conversation_id } = caller;
    const context = await this.inlineFiles.contextIn(
      conversation_id,
      { ...caller, user: query.user },
      signal,
    );
    const media_type = canonicalType(body.media_type ?? UNKNOWN_MEDIA_TYPE);
    const file = { id, context, media_type, name: query.name, conversation_id, fingerprint };
    const data = Buffer.from(body.data, 'base64');
    if (!upload) return this.files.store(file, data);
    client.onSubmitted?.();
    return this.receive(file, data, upload, signal);
  }

  async receive(file: NewFile, start: Buffer, upload: Upload, signal: AbortSignal): Promise<StoredFile> {
    const transfer = await this.startTransfer(this.budgets.uploads, file.context.tenant_id, signal);
    const source = upload.bytes[Symbol.asyncIterator]();
    async function* paced(): AsyncIterable<Uint8Array> {
      yield start;
      for (;;) {
        const next = await transfer.awaitClient(() => source.next());
        if (next.done) return;
        transfer.count(next.value.length);
        yield next.value;
      }
    }
    try {
      return await this.files.store({ ...file, size: upload.size }, paced());
    } finally {
      transfer.end();
      // Not awaited: it queues behind a read that a silent client may never complete.
      source.return?.().catch(() => undefined);
    }
  }

  private async open(
    { caller, params, query }: PayloadOf<typeof GetFileContent>,
    client: Client,
  ): Promise<Reply> {
    const { offset = 0, length = Infinity } = query;
    const transfer = await this.startTransfer(this.budgets.downloads, caller.tenant_id, client.signal);
    try {
      const { file, bytes } = await this.files.open(fileAccessOf(caller), params.id, offset);
      const size = Math.min(length, file.size - offset);
      const next_offset = offset + size < file.size ? offset + size : undefined;
      return {
        status: 200,
        body: { file, next_offset },
        download: downloadOf(bytes, offset, size, transfer),
      };
    } catch (error) {
      transfer.end();
      throw error;
    }
  }

  private async startTransfer(slots: Budget, tenantId: string, signal: AbortSignal): Promise<Transfer> {
    const slot = await slots.reserve(tenantId, 1, { waitMs: REQUEST_WAIT_MS, signal });
    return new Transfer(slot, [signal, this.lifecycle.stopping]);
  }
}

function downloadOf(
  bytes: AsyncIterable<Uint8Array>,
  offset: number,
  size: number,
  transfer: Transfer,
): Download {
  const pipeTo: Download['pipeTo'] = async (write) => {
    try {
      let left = size;
      for await (const whole of bytes) {
        const piece = whole.subarray(0, left);
        await transfer.awaitClient(() => write(piece));
        transfer.count(piece.length);
        if ((left -= piece.length) === 0) return;
      }
    } finally {
      transfer.end();
    }
  };
  return { offset, size, pipeTo };
}
