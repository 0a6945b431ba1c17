import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { GetUser, GetUserDefaults, ListUsers, ReadUserLimits, SaveUser, SaveUserDefaults } from '#contracts';
import type { PayloadOf, ReplyOf, TenantLimits } from '#contracts';
import { UserDirectory } from './user-directory';
import { UserLimits } from './user-limits';

@Controller()
export class UsersController {
  constructor(
    private readonly directory: UserDirectory,
    private readonly limits: UserLimits,
  ) {}

  @MessagePattern(ListUsers.subject)
  async list(@Payload() { caller, query }: PayloadOf<typeof ListUsers>): Promise<ReplyOf<typeof ListUsers>> {
    return { body: await this.directory.list(caller.tenant_id, query) };
  }

  @MessagePattern(GetUser.subject)
  async get(@Payload() { caller, params }: PayloadOf<typeof GetUser>): Promise<ReplyOf<typeof GetUser>> {
    return { body: await this.directory.get(caller.tenant_id, params.id) };
  }

  @MessagePattern(SaveUser.subject)
  async save(@Payload() request: PayloadOf<typeof SaveUser>): Promise<ReplyOf<typeof SaveUser>> {
    const { caller, params, body } = request;
    await this.limits.save(request, params.id, body.limits);
    return { body: { ...(await this.directory.get(caller.tenant_id, params.id)), limits: body.limits } };
  }

  @MessagePattern(GetUserDefaults.subject)
  async getDefaults(
    @Payload() { caller }: PayloadOf<typeof GetUserDefaults>,
  ): Promise<ReplyOf<typeof GetUserDefaults>> {
    return { body: await this.limits.defaultsOf(caller.tenant_id) };
  }

  @MessagePattern(SaveUserDefaults.subject)
  saveDefaults(
    @Payload() request: PayloadOf<typeof SaveUserDefaults>,
  ): Promise<ReplyOf<typeof SaveUserDefaults>> {
    return this.limits.saveDefaults(request, request.body.limits);
  }

  @MessagePattern(ReadUserLimits.subject)
  readLimits(@Payload() user: PayloadOf<typeof ReadUserLimits>): Promise<TenantLimits> {
    return this.limits.effectiveFor(user);
  }
}
