import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  type AppendMessage,
  type Caller,
  CreateCompletionTurn,
  type CreateTurn,
  derivedId,
  GetConversation,
  hasCode,
  type InputPart,
  LIMITS,
  type NewFile,
  type PayloadOf,
  type ReplyOf,
  ToolbusError,
  type WorkContext,
  workContextOf,
} from '#contracts';
import { FileClient } from '#files';
import type { Client, Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { partsIn } from './parts';

const STORED_AT_ONCE = 4;

type OperationWithParts = typeof CreateTurn | typeof CreateCompletionTurn | typeof AppendMessage;

interface InlineFile {
  file: NewFile;
  data: string;
}

/** Stores the files that stand in a message as `data`, so that no other service sees their bytes. */
@Injectable()
export class InlineFiles {
  constructor(
    private readonly files: FileClient,
    private readonly services: ServiceClient,
  ) {}

  /** Forwards a request with a `file_id` for each such part. The files expire unless it is accepted. */
  async forward<O extends OperationWithParts>(
    operation: O,
    request: PayloadOf<O>,
    conversationId: string | undefined,
    { signal, keySha256 = '' }: Client,
  ): Promise<Reply<ReplyOf<O>['body']>> {
    const { caller, body, request_id, fingerprint = '' } = request as PayloadOf<typeof CreateTurn>;
    const parts = partsIn(body).filter(({ data }) => data !== undefined);
    if (parts.length === 0) return this.services.forward(operation, request, signal);
    if (parts.length > LIMITS.partsPerMessage)
      throw new ToolbusError('too_large', `A request may bring at most ${LIMITS.partsPerMessage} files.`);

    const context = await this.contextIn(conversationId, caller, signal);
    const resendsHistory = operation === CreateCompletionTurn;
    const byId = new Map<string, InlineFile>();
    for (const [index, part] of parts.entries()) {
      const { media_type = '', name, data = '' } = part;
      // An Idempotency-Key whose first request was refused may come again with other files, which need other ids.
      const id = resendsHistory
        ? idByContent(context, keySha256, part)
        : derivedId(request_id, 'file', fingerprint, index);
      const file = { id, context, media_type: canonicalType(media_type), name, provisional: true };
      byId.set(id, { file: { ...file, conversation_id: caller.conversation_id }, data });
      for (const field of ['media_type', 'name', 'data']) Reflect.deleteProperty(part, field);
      part.file_id = id;
    }

    const send = async (): Promise<Reply<ReplyOf<O>['body']>> => {
      await this.storeAll([...byId.values()]);
      return this.services.forward(operation, request, signal);
    };
    try {
      return await send();
    } catch (error) {
      // A file of an earlier request may go with that conversation, before this one holds it.
      if (!resendsHistory || !(hasCode(error, 'not_found') || hasCode(error, 'conflict'))) throw error;
      const left = await this.files.describe({ tenant_id: context.tenant_id }, [...byId.keys()]);
      if (left.length === byId.size) throw error;
      return send();
    }
  }

  /** A file that is sent to a conversation is its user's, though the request need not name them. */
  async contextIn(
    conversationId: string | undefined,
    caller: Caller,
    signal: AbortSignal,
  ): Promise<WorkContext> {
    const context = workContextOf(caller);
    if (conversationId === undefined) return context;
    const { user } = await this.services.read(GetConversation, caller, conversationId, signal);
    return { ...context, user };
  }

  private async storeAll(waiting: InlineFile[]): Promise<void> {
    const storeWaiting = async (): Promise<void> => {
      for (let next; (next = waiting.shift());)
        await this.files.store(next.file, Buffer.from(next.data, 'base64'));
    };
    await Promise.all(Array.from({ length: STORED_AT_ONCE }, storeWaiting)).finally(() => waiting.splice(0));
  }
}

/** The key is a secret, so no other can work the id out from the bytes, and learn that someone has sent them. */
function idByContent(
  { tenant_id, user = '' }: WorkContext,
  keySha256: string,
  { media_type = '', name = '', data = '' }: InputPart,
): string {
  return derivedId(tenant_id, 'file', keySha256, user, media_type, name, hash('sha256', data));
}

/** A type's case means nothing, though a parameter's may, as a boundary's does. */
export function canonicalType(mediaType: string): string {
  return mediaType.replace(/^[^;]*/, (type) => type.trim().toLowerCase());
}
