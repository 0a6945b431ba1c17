import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  AwaitFilePurge,
  type DataOwner,
  type ErasureProgress,
  type PayloadOf,
  type ReplyOf,
  USER_DATA,
} from '#contracts';
import { Database, listUserIds, mergeUserIds } from '#database';
import { Rollups } from '#insights';
import { ConversationRows } from '../storage/conversation-rows';
import { BulkEraser } from './bulk-eraser';
import { FileEraser } from './file-eraser';

const { listUsers, eraseUser, eraseTenant } = USER_DATA.orchestrator;

@Controller()
export class UserDataController {
  constructor(
    private readonly rows: ConversationRows,
    private readonly eraser: BulkEraser,
    private readonly files: FileEraser,
    private readonly database: Database,
    private readonly rollups: Rollups,
  ) {}

  @MessagePattern(listUsers.subject)
  async listUsers(@Payload() request: PayloadOf<typeof listUsers>): Promise<ReplyOf<typeof listUsers>> {
    const pages = await Promise.all([
      this.rows.listUsers(request),
      listUserIds(this.database, 'file_usage', request),
    ]);
    return { users: mergeUserIds(pages, request.limit) };
  }

  @MessagePattern(eraseUser.subject)
  async eraseUser(
    @Payload() { tenant_id, user, cutoff }: PayloadOf<typeof eraseUser>,
  ): Promise<ErasureProgress> {
    return { done: await this.eraser.eraseUser(tenant_id, user, cutoff) };
  }

  @MessagePattern(eraseTenant.subject)
  async eraseTenant(@Payload() { tenant_id }: PayloadOf<typeof eraseTenant>): Promise<ErasureProgress> {
    return {
      done: (await this.eraser.eraseTenant(tenant_id)) && (await this.rollups.eraseTenant(tenant_id)),
    };
  }

  @MessagePattern(AwaitFilePurge.subject)
  async awaitFilePurge(@Payload() owner: DataOwner): Promise<ErasureProgress> {
    return { done: await this.files.isPurged(owner) };
  }
}
