import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  Authenticate,
  CreateBrowserToken,
  CreateKey,
  CreateTenantKey,
  ListKeys,
  RevokeKey,
} from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { Authenticator } from './authenticator';
import { Keys } from './keys';

@Controller()
export class KeysController {
  constructor(
    private readonly keys: Keys,
    private readonly authenticator: Authenticator,
  ) {}

  @MessagePattern(Authenticate.subject)
  authenticate(
    @Payload() { key_sha256 }: PayloadOf<typeof Authenticate>,
  ): Promise<ReplyOf<typeof Authenticate>> {
    return this.authenticator.callerOf(key_sha256);
  }

  @MessagePattern(CreateKey.subject)
  async create(@Payload() request: PayloadOf<typeof CreateKey>): Promise<ReplyOf<typeof CreateKey>> {
    return { body: await this.keys.create(request, request.body) };
  }

  @MessagePattern(CreateTenantKey.subject)
  async createForTenant(
    @Payload() { actor, params, body, ...request }: PayloadOf<typeof CreateTenantKey>,
  ): Promise<ReplyOf<typeof CreateTenantKey>> {
    return { body: await this.keys.createForTenant(params.id, request, body.name, actor) };
  }

  @MessagePattern(ListKeys.subject)
  async list(@Payload() { caller, query }: PayloadOf<typeof ListKeys>): Promise<ReplyOf<typeof ListKeys>> {
    return { body: await this.keys.list(caller, query) };
  }

  @MessagePattern(RevokeKey.subject)
  revoke(@Payload() request: PayloadOf<typeof RevokeKey>): Promise<ReplyOf<typeof RevokeKey>> {
    return this.keys.revoke(request, request.params.id);
  }

  @MessagePattern(CreateBrowserToken.subject)
  async createToken(
    @Payload() { caller, params, body }: PayloadOf<typeof CreateBrowserToken>,
  ): Promise<ReplyOf<typeof CreateBrowserToken>> {
    return { body: await this.keys.createBrowserToken(caller, params.id, body.expires_in) };
  }
}
