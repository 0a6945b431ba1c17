import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { ListAllTurns, type PayloadOf, type ReplyOf } from '#contracts';
import { TurnList } from '../storage/turn-list';
import { TurnReader } from './turn-reader';

@Controller()
export class TurnListController {
  constructor(
    private readonly turns: TurnList,
    private readonly reader: TurnReader,
  ) {}

  @MessagePattern(ListAllTurns.subject)
  async list(
    @Payload() { caller, query }: PayloadOf<typeof ListAllTurns>,
  ): Promise<ReplyOf<typeof ListAllTurns>> {
    const page = await this.turns.page(caller, query);
    return { body: { ...page, data: await this.reader.withCurrentCalls(caller.tenant_id, page.data) } };
  }
}
