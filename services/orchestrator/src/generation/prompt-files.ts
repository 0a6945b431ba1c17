import { buffer } from 'node:stream/consumers';
import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '#concurrency';
import { type FileAccess, type FileSummary, hasCode } from '#contracts';
import { retryDuringOutage } from '#runtime';
import { Files } from '../files/files';
import { filesOfParts, type ModelMessage, namesFiles } from '../messages/message';
import { roomTakenBy } from '../prompts/sent-files';
import { contentKeyOf, type FileContents } from '../providers';
import type { Job } from './job';

export interface ReadFiles {
  contents: FileContents;
  free(): void;
}

/** Reads the files of a request to a model, and bounds the bytes that a replica holds for that at once. */
@Injectable()
export class PromptFiles {
  private readonly semaphore: FairSemaphore;

  constructor(private readonly files: Files) {
    // Each file is in memory about five times during a request: as bytes, as base64, and in the body.
    const total = getHeapStatistics().heap_size_limit / 10;
    this.semaphore = new FairSemaphore({ total, perTenant: total / 2 });
  }

  /** Waits for room first. Gives nothing for messages without files, and throws if the signal aborts. */
  async read(
    { conversation }: Job,
    messages: ModelMessage[],
    signal: AbortSignal,
  ): Promise<ReadFiles | undefined> {
    if (!messages.some(({ parts }) => parts.some(namesFiles))) return undefined;
    const wanted = messages.flatMap(({ parts }) => filesOfParts(parts));
    const { tenant_id } = conversation.context;
    const access = { tenant_id, conversation_id: conversation.origin?.conversation_id ?? conversation.id };
    const bytes = wanted.reduce((sum, file) => sum + roomTakenBy(file), 0);
    if (!(await this.semaphore.acquire(tenant_id, bytes, signal))) throw signal.reason;
    const free = (): void => this.semaphore.release(tenant_id, bytes);
    try {
      const contents = new Map<string, Buffer>();
      for (const file of wanted) {
        const key = contentKeyOf(file);
        const content =
          contents.get(key) ?? (await retryDuringOutage(signal, () => this.bytesOf(access, file)));
        if (content) contents.set(key, content);
      }
      return { contents, free };
    } catch (error) {
      free();
      throw error;
    }
  }

  private async bytesOf(access: FileAccess, named: FileSummary): Promise<Buffer | undefined> {
    try {
      const { file, bytes } = await this.files.open(access, named.id);
      return contentKeyOf(file) === contentKeyOf(named) ? await buffer(bytes) : undefined;
    } catch (error) {
      if (hasCode(error, 'not_found')) return undefined;
      throw error;
    }
  }
}
