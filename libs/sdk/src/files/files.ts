import { buffer } from 'node:stream/consumers';
import type { StoredFile } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';
import { detailsOf, type FileDetails, type FileSource, readSource } from './file-source';

export interface UploadOptions extends FileDetails, RequestOptions {
  /** The end user whose file it is. */
  user?: string;
}

type Abortable = Pick<RequestOptions, 'signal'>;

export class Files {
  constructor(private readonly transport: Transport) {}

  async upload(source: FileSource, options: UploadOptions = {}): Promise<StoredFile> {
    const { user, idempotencyKey, signal } = options;
    const { name, media_type } = detailsOf(source, options);
    const file = { bytes: await readSource(source), media_type };
    const request = { path: '/v1/files', query: { name, user }, file, idempotencyKey, signal };
    return this.transport.json({ ...request, method: 'POST' });
  }

  get(id: string, { signal }: Abortable = {}): Promise<StoredFile> {
    return this.transport.json({ method: 'GET', path: pathOf(id), signal });
  }

  /** Its bytes, with its type and name. */
  async download(id: string, options: Abortable = {}): Promise<File> {
    const { media_type, name = id } = await this.get(id, options);
    return new File([await buffer(this.stream(id, options))], name, { type: media_type });
  }

  /** Its bytes as they come. After a lost connection it goes on where it was. */
  stream(id: string, { signal }: Abortable = {}): AsyncGenerator<Uint8Array> {
    return this.transport.bytes({ method: 'GET', path: `${pathOf(id)}/content`, signal });
  }

  list(filter: { user?: string; conversation_id?: string } = {}): AsyncGenerator<StoredFile> {
    return this.transport.pages('/v1/files', filter);
  }

  delete(id: string): Promise<void> {
    return this.transport.json({ method: 'DELETE', path: pathOf(id) });
  }

  usage(filter: { user?: string } = {}): Promise<{ files: number; bytes: number; limit_bytes?: number }> {
    return this.transport.json({ method: 'GET', path: '/v1/usage/files', query: filter });
  }
}

function pathOf(id: string): string {
  return `/v1/files/${encodeURIComponent(id)}`;
}
