import { Injectable } from '@nestjs/common';
import { invalidField, notFound, ToolbusError } from '#contracts';
import { type FileRequests, FileStore } from '#files';
import { FileContents } from './file-contents';
import { FileHolds, type ForkedHistory } from './file-holds';
import { FileRows, storedFileOf } from './file-rows';
import { Uploads } from './uploads';

function bytesMissing(id: string): ToolbusError {
  return new ToolbusError(
    'not_found',
    `The bytes of the file "${id}" are missing from the file store. Upload it again.`,
  );
}

/** Answers the requests for files, whether they come over the bus or from this service. */
@Injectable()
export class LocalFileRequests implements FileRequests {
  constructor(
    private readonly uploads: Uploads,
    private readonly rows: FileRows,
    private readonly contents: FileContents,
    private readonly holds: FileHolds,
  ) {}

  readonly begin: FileRequests['begin'] = (request) => this.uploads.begin(request);

  readonly write: FileRequests['write'] = async ({ offset, data, ...upload }) => {
    await this.contents.write(upload, offset, Buffer.from(data, 'base64'));
    return {};
  };

  readonly finish: FileRequests['finish'] = (request) => this.uploads.finish(request);

  readonly abort: FileRequests['abort'] = async (upload) => {
    await this.contents.discard(upload);
    return {};
  };

  readonly read: FileRequests['read'] = async ({ id, offset, ...access }) => {
    const [row] = await this.rows.find(access, [id]);
    if (!row) throw notFound('file', id);
    if (offset > row.size)
      throw invalidField('offset', `must be at most the file's size, which is ${row.size}.`);
    const bytes = offset === row.size ? Buffer.alloc(0) : await this.contents.read(row, offset);
    if (!bytes)
      throw (await this.rows.find(access, [id])).length > 0 ? bytesMissing(id) : notFound('file', id);
    return { file: storedFileOf(row), data: bytes.toString('base64') };
  };

  readonly describe: FileRequests['describe'] = async ({ ids, ...access }) => ({
    files: (await this.rows.find(access, ids)).map(storedFileOf),
  });

  readonly hold: FileRequests['hold'] = async ({ ids, holder_id, ...access }) => ({
    files: (await this.holds.add(access, ids, holder_id)).map(storedFileOf),
  });
}

/** Files, for the rest of the orchestrator. */
@Injectable()
export class Files extends FileStore {
  constructor(
    requests: LocalFileRequests,
    private readonly holds: FileHolds,
  ) {
    super(requests);
  }

  /** Makes a fork hold those of its parent's files that it names. Call it before the fork's first commit. */
  attachToFork(history: ForkedHistory): Promise<void> {
    return this.holds.copyToFork(history);
  }

  /** Likewise, for a resumed run and all the files of the old one. */
  attachAllOf(tenantId: string, fromId: string, toId: string): Promise<void> {
    return this.holds.copyAll(tenantId, fromId, toId);
  }
}
