import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  CancelStandaloneCalls,
  type ErasureProgress,
  type PayloadOf,
  type ReplyOf,
  USER_DATA,
} from '#contracts';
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

  @MessagePattern(CancelStandaloneCalls.subject)
  async cancelStandalone(
    @Payload() owner: PayloadOf<typeof CancelStandaloneCalls>,
  ): Promise<ReplyOf<typeof CancelStandaloneCalls>> {
    await this.userData.cancel(owner, 'standalone');
    return {};
  }

  @MessagePattern(eraseUser.subject)
  async eraseUser(@Payload() owner: PayloadOf<typeof eraseUser>): Promise<ErasureProgress> {
    return { done: await this.userData.erase(owner) };
  }

  @MessagePattern(eraseTenant.subject)
  async eraseTenant(@Payload() owner: PayloadOf<typeof eraseTenant>): Promise<ErasureProgress> {
    return { done: await this.userData.erase(owner) };
  }
}
