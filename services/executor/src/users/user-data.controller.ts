import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type ErasureProgress, type PayloadOf, type ReplyOf, USER_DATA } from '#contracts';
import { UserData } from './user-data';

const { listUsers, eraseUser, eraseTenant } = USER_DATA.executor;

/** What the registry asks for. */
@Controller()
export class UserDataController {
  constructor(private readonly userData: UserData) {}

  @MessagePattern(listUsers.subject)
  async list(@Payload() query: PayloadOf<typeof listUsers>): Promise<ReplyOf<typeof listUsers>> {
    return { users: await this.userData.listUsers(query) };
  }

  @MessagePattern(eraseUser.subject)
  async eraseUser(@Payload() { tenant_id, user }: PayloadOf<typeof eraseUser>): Promise<ErasureProgress> {
    return { done: await this.userData.erase(tenant_id, user) };
  }

  @MessagePattern(eraseTenant.subject)
  async eraseTenant(@Payload() { tenant_id }: PayloadOf<typeof eraseTenant>): Promise<ErasureProgress> {
    return { done: await this.userData.erase(tenant_id) };
  }
}
