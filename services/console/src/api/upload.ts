import { LIMITS, type StoredFile } from '#contracts';
import { parseStoredJson } from '#json';
import { ToolbusError } from '#sdk/errors';
import { formatBytes } from '../kit/format';
import { currentKey } from '../session/key-store';
import { connected, headersOf, refusalIn, searchOf } from './client';

const LONGEST_NAME = 255;

interface UploadOptions {
  user?: string;
  /** The same for each attempt, so that a lost reply stores the file once. */
  idempotencyKey: string;
  signal: AbortSignal;
  onProgress: (sentBytes: number) => void;
}

/** Uses XMLHttpRequest, as `fetch` does not tell how much it has sent. */
export async function uploadFile(
  file: File,
  { user, idempotencyKey, signal, onProgress }: UploadOptions,
): Promise<StoredFile> {
  signal.throwIfAborted();
  if (file.size > LIMITS.fileBytes) {
    const limit = formatBytes(LIMITS.fileBytes);
    throw new ToolbusError('too_large', `This is larger than ${limit}, the most that a file may have.`);
  }
  const key = currentKey();
  const request = new XMLHttpRequest();
  request.open('POST', `/v1/files${searchOf({ name: storableName(file.name), user })}`);
  const headers = {
    ...headersOf('POST', { key, idempotencyKey }),
    'content-type': file.type || 'application/octet-stream',
  };
  for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded }) => onProgress(loaded);
  signal.addEventListener('abort', () => request.abort());
  const answered = new Promise((resolve, reject) => {
    Object.assign(request, { onload: resolve, onerror: reject, onabort: reject });
  });
  request.send(file);
  await connected(answered, signal);
  if (request.status === 201) return parseStoredJson<StoredFile>(request.responseText);
  throw refusalIn(request.status, request.getResponseHeader('retry-after'), request.responseText, key);
}

/** A file system allows names that the API does not. */
function storableName(name: string): string {
  return name
    .replace(/\p{Cc}/gu, ' ')
    .slice(-LONGEST_NAME)
    .toWellFormed();
}
