import { Injectable } from '@nestjs/common';
import { type Caller, type Content, type FileAccess, type FileSummary, fileSummaryOf } from '#contracts';
import { type InputPart, invalidField, notFound } from '#contracts';
import type { Json } from '#json';
import { Files } from '../files/files';
import type { ConversationState } from '../machine/state';
import { possibleFileIds } from '../messages/file-ids';
import { type ContentPart, joinedText } from '../messages/history-message';
import { textParts } from '../messages/message';

/** The files that one request's messages name. */
export interface NamedFiles {
  /** A message as the history keeps it. Without a file it is one text. */
  read(content: Content): string | ContentPart[];
  /**
   * Has the conversation hold them, and those whose ids stand in `values`. To be called last in a command, so that
   * a request which is refused leaves no hold.
   */
  hold(...values: (Json | undefined)[]): Promise<void>;
}

/** Checks the files that a client names, for a conversation that it may use. */
@Injectable()
export class ClientFiles {
  constructor(private readonly files: Files) {}

  /** Throws `not_found` for a file that is missing or may not be used. */
  async namedIn(
    caller: Pick<Caller, 'conversation_id'>,
    { id, context }: ConversationState,
    contents: (Content | undefined)[] = [],
  ): Promise<NamedFiles> {
    const access: FileAccess = {
      tenant_id: context.tenant_id,
      user: context.user,
      conversation_id: caller.conversation_id,
    };
    const parts = contents.flatMap((content) => (typeof content === 'object' ? content : []));
    const ids = parts.filter(({ type }) => type === 'file').map(fileIdOf);
    const byId = requireAll(ids, await this.files.describe(access, ids));
    const partOf = (part: InputPart): ContentPart[] =>
      part.type === 'text'
        ? textParts(part.text ?? '')
        : [{ type: 'file', file: byId.get(fileIdOf(part)) as FileSummary }];
    return {
      read: (content) => {
        if (typeof content === 'string') return content;
        const read = content.flatMap(partOf);
        return read.some(({ type }) => type === 'file') ? read : joinedText(read);
      },
      hold: async (...values) => {
        const others = await this.files.describe(access, possibleFileIds(...values));
        requireAll(ids, await this.files.attach(access, [...ids, ...others.map((file) => file.id)], id));
      },
    };
  }
}

export function requireFilesFromUser(role: string, content: Content, field: string): void {
  if (role !== 'user' && typeof content !== 'string' && content.some(({ type }) => type === 'file'))
    throw invalidField(field, "may hold a file only in a user's message.");
}

function fileIdOf({ file_id }: InputPart): string {
  if (file_id === undefined) throw invalidField('file_id', 'must be given in a part of the type "file".');
  return file_id.toLowerCase();
}

function requireAll(ids: string[], files: FileSummary[]): Map<string, FileSummary> {
  const byId = new Map(files.map((file) => [file.id, fileSummaryOf(file)]));
  const missing = ids.find((id) => !byId.has(id));
  if (missing) throw notFound('file', missing);
  return byId;
}
