import { hash } from 'node:crypto';
import type { FileSummary, InputPart, MessagePart } from '#contracts';
import { type Bytes, type FileDetails, isBytes } from './file-source';
import type { Files, UploadOptions } from './files';

/** A text, a file's bytes, a file that is stored already, or a part as the API has it. */
export type Part = string | Bytes | FileSummary | MessagePart | InputPart | PartWithBytes;
type PartWithBytes = FileDetails & { type: 'file'; data: Bytes };

export type Content = string | readonly Part[];

/** Bytes are uploaded first, so a request's own limit does not bound them. */
export async function contentFor(
  files: Files,
  content: Content,
  { user, idempotencyKey, signal }: Pick<UploadOptions, 'user' | 'idempotencyKey' | 'signal'>,
): Promise<string | (InputPart | MessagePart)[]> {
  if (!Array.isArray(content)) return content as string;
  const parts: (InputPart | MessagePart)[] = [];
  for (const [index, given] of (content as readonly Part[]).entries()) {
    const part = isBytes(given) ? ({ type: 'file', data: given } as const) : given;
    if (typeof part === 'string') parts.push({ type: 'text', text: part });
    else if (hasBytes(part)) {
      // A repeat must name the same files, or it would be another request.
      const key = idempotencyKey && hash('sha256', `${index} ${idempotencyKey}`);
      const { id } = await files.upload(part.data, { ...part, user, signal, idempotencyKey: key });
      parts.push({ type: 'file', file_id: id });
    } else parts.push('id' in part ? { type: 'file', file_id: part.id } : part);
  }
  return parts;
}

function hasBytes(part: object): part is PartWithBytes {
  return 'data' in part && isBytes(part.data);
}
