import { Injectable } from '@nestjs/common';
import { type FileAccess, isFileId, LIMITS } from '#contracts';
import { FileClient } from '#files';
import { runInSlices } from '#json';
import { type Problem, replaceFileArguments, takesFiles } from '#schema';
import { isTestCall, type StoredCall, toolOf } from '../calls/stored-call';
import { ArgumentFiles, type ReadableFile } from './argument-files';
import { clientFilesOf, definedFilesOf, holderOf, nameableFilesOf } from './file-access';

interface FoundFiles {
  /** Absent where there are none, or there are problems. */
  files?: ArgumentFiles;
  problems: Problem[];
}

const NONE: FoundFiles = { problems: [] };

/** Finds the files that a call's arguments name, and decides whether it may use them. */
@Injectable()
export class InputFiles {
  constructor(private readonly client: FileClient) {}

  /** A file that is refused looks like one that does not exist. */
  async find(call: StoredCall): Promise<FoundFiles> {
    const { parameters } = toolOf(call);
    if (!takesFiles(parameters)) return NONE;
    const named: { field: string; id: string }[] = [];
    await runInSlices(
      replaceFileArguments(parameters, call.spec.arguments, (text, field) => {
        if (isFileId(text) && named.length <= LIMITS.filesPerCall)
          named.push({ field, id: text.toLowerCase() });
        return text;
      }),
    );
    if (named.length === 0) return NONE;
    const surplus = named[LIMITS.filesPerCall];
    if (surplus) {
      const message = `names too many files: a call takes at most ${LIMITS.filesPerCall}`;
      return { problems: [{ field: surplus.field, message }] };
    }

    // A test's call reads no file, and its case's results may name files that are stored nowhere.
    if (isTestCall(call)) return NONE;
    const files = await this.readable(call, [...new Set(named.map(({ id }) => id))]);
    const whose = call.conversationId === undefined ? 'that this call may use' : 'of this conversation';
    const problems = named
      .filter(({ id }) => !files.some((file) => file.id === id))
      .map(({ field, id }) => ({ field, message: `names ${id}, which is not a file ${whose}` }));
    return problems.length > 0 ? { problems } : { files: new ArgumentFiles(parameters, files), problems };
  }

  /** A standalone call is the conversation of the workflow behind it, and so holds what its input names. */
  async holdForRun(call: StoredCall, written: string[]): Promise<void> {
    const defined = definedFilesOf(call);
    const ids = written.filter((id) => !defined.includes(id));
    await this.client.attach(nameableFilesOf(call), ids, holderOf(call));
  }

  private async readable(call: StoredCall, ids: string[]): Promise<ReadableFile[]> {
    const defined = definedFilesOf(call);
    const written = ids.filter((id) => defined.includes(id));
    const chosen = ids.filter((id) => !defined.includes(id));
    const groups = await Promise.all([
      this.describe(clientFilesOf(call), written),
      this.describe(nameableFilesOf(call), chosen),
    ]);
    return groups.flat();
  }

  private async describe(access: FileAccess, ids: string[]): Promise<ReadableFile[]> {
    const files = await this.client.describe(access, ids);
    return files.map((file) => ({ ...file, read: () => this.read(access, file.id) }));
  }

  private async *read(access: FileAccess, id: string): AsyncGenerator<Uint8Array> {
    yield* (await this.client.open(access, id)).bytes;
  }
}
