import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type PayloadOf, ReadTurnOutcomes, type ReplyOf, runStatusOf } from '#contracts';
import { TurnRows } from '../storage/turn-rows';
import { TurnReader } from './turn-reader';

type Reply = ReplyOf<typeof ReadTurnOutcomes>;

@Controller()
export class TurnOutcomesController {
  constructor(
    private readonly rows: TurnRows,
    private readonly reader: TurnReader,
  ) {}

  /** Holds only a page of turns at a time. */
  @MessagePattern(ReadTurnOutcomes.subject)
  async read(@Payload() { tenant_id, ids }: PayloadOf<typeof ReadTurnOutcomes>): Promise<Reply> {
    const outcomes: Reply['outcomes'] = [];
    for (let left = ids; left.length > 0;) {
      const { turns, taken } = await this.rows.findFirst(tenant_id, left);
      for (const turn of await this.reader.withCurrentCalls(tenant_id, turns))
        outcomes.push({
          id: turn.id,
          status: runStatusOf(turn),
          workflow: turn.workflow?.name,
          error: turn.error,
        });
      left = left.slice(taken);
    }
    return { outcomes };
  }
}
