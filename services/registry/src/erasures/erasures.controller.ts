import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { DeleteTenant, DeleteUser, type PayloadOf, type ReplyOf } from '#contracts';
import { Erasures } from './erasures';

@Controller()
export class ErasuresController {
  constructor(private readonly erasures: Erasures) {}

  @MessagePattern(DeleteUser.subject)
  async deleteUser(@Payload() request: PayloadOf<typeof DeleteUser>): Promise<ReplyOf<typeof DeleteUser>> {
    return { status: (await this.erasures.eraseUser(request, request.params.id)) ? 204 : 202, body: {} };
  }

  @MessagePattern(DeleteTenant.subject)
  async deleteTenant(
    @Payload() { params }: PayloadOf<typeof DeleteTenant>,
  ): Promise<ReplyOf<typeof DeleteTenant>> {
    return { status: (await this.erasures.eraseTenant(params.id)) ? 204 : 202, body: {} };
  }
}
