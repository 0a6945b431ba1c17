import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type ErasureProgress, type PayloadOf, type ReplyOf, USER_DATA } from '#contracts';
import { ConversationRows } from '../storage/conversation-rows';
import { BulkEraser } from './bulk-eraser';

const { listUsers, eraseUser, eraseTenant } = USER_DATA.orchestrator;

@Controller()
export class UserDataController {
  constructor(
    private readonly rows: ConversationRows,
    private readonly eraser: BulkEraser,
  ) {}

  @MessagePattern(listUsers.subject)
  async listUsers(@Payload() request: PayloadOf<typeof listUsers>): Promise<ReplyOf<typeof listUsers>> {
    return { users: await this.rows.listUsers(request) };
  }

  @MessagePattern(eraseUser.subject)
  async eraseUser(
    @Payload() { tenant_id, user, cutoff }: PayloadOf<typeof eraseUser>,
  ): Promise<ErasureProgress> {
    return { done: await this.eraser.eraseUser(tenant_id, user, cutoff) };
  }

  @MessagePattern(eraseTenant.subject)
  async eraseTenant(@Payload() { tenant_id }: PayloadOf<typeof eraseTenant>): Promise<ErasureProgress> {
    return { done: await this.eraser.eraseTenant(tenant_id) };
  }
}
