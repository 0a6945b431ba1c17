import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { AbortUpload, BeginUpload, DescribeFiles, FinishUpload, HoldFiles } from '#contracts';
import { DeleteFile, fileAccessOf, GetFile, GetFileUsage, ListFiles, notFound } from '#contracts';
import { type PayloadOf, ReadFilePiece, type ReplyOf, workContextOf, WriteFilePiece } from '#contracts';
import { ContentPurger } from './content-purger';
import { FileDatabase } from './file-database';
import { FileRows, storedFileOf } from './file-rows';
import { LocalFileRequests } from './files';
import { StorageLimits } from './storage-limits';
import { readUsage } from './storage-usage';

@Controller()
export class FilesController {
  constructor(
    private readonly requests: LocalFileRequests,
    private readonly rows: FileRows,
    private readonly limits: StorageLimits,
    private readonly database: FileDatabase,
    private readonly purger: ContentPurger,
  ) {}

  @MessagePattern(GetFile.subject)
  async get(@Payload() { caller, params }: PayloadOf<typeof GetFile>): Promise<ReplyOf<typeof GetFile>> {
    const [row] = await this.rows.find(fileAccessOf(caller), [params.id]);
    if (!row) throw notFound('file', params.id);
    return { body: storedFileOf(row) };
  }

  @MessagePattern(ListFiles.subject)
  async list(@Payload() { caller, query }: PayloadOf<typeof ListFiles>): Promise<ReplyOf<typeof ListFiles>> {
    const user = caller.restrictions?.user ?? query.user;
    const { conversation_id } = query;
    const access = { tenant_id: caller.tenant_id, user, exact_user: user !== undefined, conversation_id };
    return { body: await this.rows.list(access, query) };
  }

  @MessagePattern(DeleteFile.subject)
  async delete(
    @Payload() { request_id, caller, params }: PayloadOf<typeof DeleteFile>,
  ): Promise<ReplyOf<typeof DeleteFile>> {
    if (!(await this.rows.remove(caller, params.id, request_id))) throw notFound('file', params.id);
    this.purger.wake();
    return { body: {} };
  }

  @MessagePattern(GetFileUsage.subject)
  async usage(
    @Payload() { caller, query }: PayloadOf<typeof GetFileUsage>,
  ): Promise<ReplyOf<typeof GetFileUsage>> {
    const user = caller.restrictions?.user ?? query.user;
    const usage = await readUsage(this.database.of(caller.tenant_id), caller.tenant_id, user);
    const limits = await this.limits.of({ ...workContextOf(caller), user });
    return { body: { ...usage, limit_bytes: limits.find((limit) => limit.user === user)?.bytes } };
  }

  @MessagePattern(BeginUpload.subject)
  begin(@Payload() request: PayloadOf<typeof BeginUpload>): Promise<ReplyOf<typeof BeginUpload>> {
    return this.requests.begin(request);
  }

  @MessagePattern(WriteFilePiece.subject)
  write(@Payload() request: PayloadOf<typeof WriteFilePiece>): Promise<ReplyOf<typeof WriteFilePiece>> {
    return this.requests.write(request);
  }

  @MessagePattern(FinishUpload.subject)
  finish(@Payload() request: PayloadOf<typeof FinishUpload>): Promise<ReplyOf<typeof FinishUpload>> {
    return this.requests.finish(request);
  }

  @MessagePattern(AbortUpload.subject)
  abort(@Payload() request: PayloadOf<typeof AbortUpload>): Promise<ReplyOf<typeof AbortUpload>> {
    return this.requests.abort(request);
  }

  @MessagePattern(ReadFilePiece.subject)
  read(@Payload() request: PayloadOf<typeof ReadFilePiece>): Promise<ReplyOf<typeof ReadFilePiece>> {
    return this.requests.read(request);
  }

  @MessagePattern(DescribeFiles.subject)
  describe(@Payload() request: PayloadOf<typeof DescribeFiles>): Promise<ReplyOf<typeof DescribeFiles>> {
    return this.requests.describe(request);
  }

  @MessagePattern(HoldFiles.subject)
  hold(@Payload() request: PayloadOf<typeof HoldFiles>): Promise<ReplyOf<typeof HoldFiles>> {
    return this.requests.hold(request);
  }
}
