import { Injectable } from '@nestjs/common';
import {
  type Caller,
  derivedId,
  GetConversation,
  LIMITS,
  type OperationRequest,
  type Scope,
  ToolbusError,
  type WorkContext,
  workContextOf,
} from '#contracts';
import { FileClient } from '#files';
import type { Client } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { type BodyWithParts, partsIn } from './parts';

const STORED_AT_ONCE = 4;

/** Stores the files that stand in a message as `data`, so that no other service sees their bytes. */
@Injectable()
export class InlineFiles {
  constructor(
    private readonly files: FileClient,
    private readonly services: ServiceClient,
  ) {}

  /** Changes each such part to a `file_id`, in place. The files expire unless the request is then accepted. */
  async store(
    {
      caller,
      body,
      request_id,
      fingerprint = '',
    }: OperationRequest<readonly Scope[], unknown, unknown, BodyWithParts>,
    conversationId: string | undefined,
    { signal }: Client,
  ): Promise<void> {
    const inline = partsIn(body).filter(({ data }) => data !== undefined);
    if (inline.length === 0) return;
    if (inline.length > LIMITS.partsPerMessage)
      throw new ToolbusError('too_large', `A request may bring at most ${LIMITS.partsPerMessage} files.`);
    const context = await this.contextIn(conversationId, caller, signal);

    const waiting = [...inline.entries()];
    const storeWaiting = async (): Promise<void> => {
      for (let next; (next = waiting.shift());) {
        const [index, part] = next;
        const { media_type = '', name, data = '' } = part;
        // A key whose first request was refused may come again with other files, which need other ids.
        const id = derivedId(request_id, 'file', fingerprint, index);
        const file = { id, context, media_type: canonicalType(media_type), name, provisional: true };
        await this.files.store(
          { ...file, conversation_id: caller.conversation_id },
          Buffer.from(data, 'base64'),
        );
        for (const field of ['media_type', 'name', 'data']) Reflect.deleteProperty(part, field);
        part.file_id = id;
      }
    };
    await Promise.all(Array.from({ length: STORED_AT_ONCE }, storeWaiting)).finally(() => waiting.splice(0));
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
}

/** A type's case means nothing, though a parameter's may, as a boundary's does. */
export function canonicalType(mediaType: string): string {
  return mediaType.replace(/^[^;]*/, (type) => type.trim().toLowerCase());
}
