import { Injectable } from '@nestjs/common';
import { type FileAccess, fileNotStored, filesIn, fileSummaryOf, hasCode, isOutage } from '#contracts';
import { type Failure, LIMITS, newId, ToolbusError, type WorkerResult } from '#contracts';
import { type FileBytes, FileClient } from '#files';
import { type Json, type JsonObject, stringifyJson } from '#json';
import type { Redactor } from '#placeholders';
import { Log } from '#telemetry';
import { failureOf } from '../calls/failures';
import type { StoredCall } from '../calls/stored-call';
import { clientFilesOf, heldFilesOf, holderOf } from './file-access';
import { cleanLabel, type IncomingFile } from './file-labels';

/**
 * Gives what stands for the file in an output, also if it cannot be stored: the call has had its effect by then, so
 * that must not look like its failure. It throws only what reading `bytes` throws.
 */
export type StoreFile = (file: IncomingFile, bytes: FileBytes) => Promise<JsonObject>;

const UNAVAILABLE: Failure = { code: 'unavailable', message: 'The storage was unavailable.' };

/** Stores the files that calls give, and has their conversations hold them. */
@Injectable()
export class ResultFiles {
  constructor(
    private readonly client: FileClient,
    private readonly log: Log,
  ) {}

  storeFor(call: StoredCall, redact: Redactor): StoreFile {
    return async (incoming, bytes) => {
      const label = cleanLabel(incoming, redact);
      let hasSourceFailed = false;
      async function* watched(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
        try {
          yield* source;
        } catch (error) {
          hasSourceFailed = true;
          throw error;
        }
      }
      // The id is not derived from the call's, since another attempt may get other bytes.
      const file = {
        id: newId(),
        context: call.progress.context,
        conversation_id: holderOf(call),
        size: incoming.size,
      };
      try {
        const source = bytes instanceof Uint8Array ? bytes : watched(bytes);
        return { file: fileSummaryOf(await this.client.store({ ...file, ...label }, source)) };
      } catch (error) {
        if (hasSourceFailed) throw error;
        const cause = this.causeOf(error, call);
        this.log.warn({ call_id: call.id, code: cause.code }, "A call's file could not be stored");
        return fileNotStored(label, cause);
      }
    };
  }

  /** A worker that echoes its arguments must not get a model the files that it names there. */
  async takeFromWorker(call: StoredCall, { output, files }: WorkerResult): Promise<void> {
    const named = files ?? idsIn(output);
    if (named.length === 0) return;
    const given = stringifyJson(call.spec.arguments).toLowerCase();
    const ids = named.filter((id) => !given.includes(id.toLowerCase()));
    await this.hold(call, clientFilesOf(call), ids);
  }

  /** For a repeat that is about to get the first call's output, perhaps in another conversation. */
  async share(first: StoredCall, repeat: StoredCall): Promise<void> {
    await this.hold(repeat, heldFilesOf(first), idsIn(first.progress.output));
  }

  private async hold(call: StoredCall, access: FileAccess, ids: string[]): Promise<void> {
    try {
      await this.client.attach(access, ids, holderOf(call));
    } catch (error) {
      // Its conversation has been deleted, and the call must still end.
      if (!hasCode(error, 'not_found')) throw error;
    }
  }

  private causeOf(error: unknown, call: StoredCall): Failure {
    if (isOutage(error)) return UNAVAILABLE;
    return error instanceof ToolbusError ? error : failureOf(error, call.id, this.log);
  }
}

function idsIn(output: Json | undefined): string[] {
  return filesIn(output)
    .slice(0, LIMITS.filesPerCall)
    .map(({ id }) => id);
}
