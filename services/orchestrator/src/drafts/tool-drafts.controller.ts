import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CreateToolDraft, type PayloadOf, type ReplyOf } from '#contracts';
import { TurnStarter } from '../api/turn-starter';
import { Setups } from '../definitions/setups';
import { openDraft } from '../machine/new-conversation';

/** A draft is one turn in a conversation that no list shows, so it is limited, counted and recovered as turns are. */
@Controller()
export class ToolDraftsController {
  constructor(
    private readonly starter: TurnStarter,
    private readonly setups: Setups,
  ) {}

  @MessagePattern(CreateToolDraft.subject)
  async create(
    @Payload() request: PayloadOf<typeof CreateToolDraft>,
  ): Promise<ReplyOf<typeof CreateToolDraft>> {
    const { caller, body } = request;
    const { turn } = await this.starter.inNewConversation(request, async (change, identity) => {
      const setup = await this.setups.current({ tenantId: caller.tenant_id, model: body.model });
      openDraft(change, setup, body.model, { ...identity, input: body.description });
    });
    return { body: turn };
  }
}
