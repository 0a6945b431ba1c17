import { join } from 'node:path';
import { extension } from 'mime-types';
import { type Call, type FileSummary, filesIn } from '#contracts';
import type { Api } from '../client/api';
import { printToStderr } from '../client/printing';

/** Saves the files that calls give, one after another, while the chat goes on. */
export class FileSaver {
  private readonly seen = new Set<string>();
  private saving = Promise.resolve();
  private hasFailed = false;

  constructor(
    private readonly api: Api,
    private readonly directory: string,
  ) {}

  saveFilesOf({ output }: Call): void {
    for (const file of filesIn(output)) {
      if (this.seen.has(file.id)) continue;
      this.seen.add(file.id);
      this.saving = this.saving.then(() => this.save(file));
    }
  }

  /** Gives whether all were saved. */
  async finished(): Promise<boolean> {
    await this.saving;
    return !this.hasFailed;
  }

  private async save({ id, media_type }: FileSummary): Promise<void> {
    // A file's own name is an endpoint's choice, so it plays no part in the path.
    const path = join(this.directory, `${id}.${extension(media_type) || 'bin'}`);
    try {
      await this.api.download(id, path);
      printToStderr(`  Saved ${path}`);
    } catch (error) {
      this.hasFailed = true;
      printToStderr(`  ! Could not save the file ${id}: ${(error as Error).message}`);
    }
  }
}
