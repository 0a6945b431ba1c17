import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CreateTenant, GetAccount, GetTenant, ListTenants, UpdateTenant } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { Tenants } from './tenants';

@Controller()
export class TenantsController {
  constructor(private readonly tenants: Tenants) {}

  @MessagePattern(CreateTenant.subject)
  async create(@Payload() request: PayloadOf<typeof CreateTenant>): Promise<ReplyOf<typeof CreateTenant>> {
    return { body: await this.tenants.create(request, request.body) };
  }

  @MessagePattern(UpdateTenant.subject)
  async update(
    @Payload() { params, body, actor }: PayloadOf<typeof UpdateTenant>,
  ): Promise<ReplyOf<typeof UpdateTenant>> {
    return { body: await this.tenants.update(params.id, body, actor) };
  }

  @MessagePattern(GetTenant.subject)
  async get(@Payload() { params }: PayloadOf<typeof GetTenant>): Promise<ReplyOf<typeof GetTenant>> {
    return { body: await this.tenants.get(params.id) };
  }

  @MessagePattern(GetAccount.subject)
  async account(@Payload() { caller }: PayloadOf<typeof GetAccount>): Promise<ReplyOf<typeof GetAccount>> {
    return { body: await this.tenants.accountOf(caller) };
  }

  @MessagePattern(ListTenants.subject)
  async list(@Payload() { query }: PayloadOf<typeof ListTenants>): Promise<ReplyOf<typeof ListTenants>> {
    return { body: await this.tenants.list(query) };
  }
}
