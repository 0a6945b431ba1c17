import type { Content, InputPart, StoredFile } from '#contracts';
import { fileText } from '../calls/call-text';
import type { Api } from '../client/api';
import { CommandError } from '../client/command-error';
import { printToStderr } from '../client/printing';

/** The files that go with the next message. */
export class Attachments {
  private readonly waiting: InputPart[] = [];

  constructor(
    private readonly api: Api,
    private readonly user: string | undefined,
  ) {}

  async add(path: string): Promise<StoredFile> {
    const file = await this.api.upload(path, this.user);
    this.waiting.push({ type: 'file', file_id: file.id });
    return file;
  }

  /** A slip does not end the chat. A terminal puts quotes around the path of a file that is dropped on it. */
  async addTyped(typed: string): Promise<void> {
    try {
      const file = await this.add(typed.replace(/^(['"])(.*)\1$/, '$2'));
      printToStderr(`  + ${fileText(file)} goes with your next message`);
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      printToStderr(error.message);
    }
  }

  sendWith(text: string): Content {
    const files = this.waiting.splice(0);
    if (files.length === 0) return text;
    return text === '' ? files : [{ type: 'text', text }, ...files];
  }
}
