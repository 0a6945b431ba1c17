import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { AppendMessage, InterruptConversation, invalidField, ListMessages } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { acceptMessage } from '../machine/accept';
import type { Receipt } from '../machine/change';
import { interruptTurn, keepOnlyHeard } from '../machine/stop-work';
import { clientMessage, isUnheard, messageView } from '../messages/history-message';
import { Conversations } from '../conversations/conversations';
import { Histories } from '../storage/histories';
import { TurnRows } from '../storage/turn-rows';
import { keyFor, requireAccess, requireNoTest } from './access';
import { ClientFiles, requireFilesFromUser } from './client-files';
import { idempotent } from './idempotent';
import { PermittedWork } from './permitted-work';

@Controller()
export class HistoryController {
  constructor(
    private readonly conversations: Conversations,
    private readonly permitted: PermittedWork,
    private readonly histories: Histories,
    private readonly turns: TurnRows,
    private readonly files: ClientFiles,
  ) {}

  @MessagePattern(ListMessages.subject)
  async list(
    @Payload() { caller, params, query }: PayloadOf<typeof ListMessages>,
  ): Promise<ReplyOf<typeof ListMessages>> {
    const { state } = await this.permitted.conversation(caller, params.id);
    const { data, next_cursor } = await this.histories.page(state, query);
    return { body: { data: data.filter((message) => !isUnheard(message)).map(messageView), next_cursor } };
  }

  @MessagePattern(AppendMessage.subject)
  async append(@Payload() request: PayloadOf<typeof AppendMessage>): Promise<ReplyOf<typeof AppendMessage>> {
    const { request_id: id, fingerprint, caller, params, body } = request;
    const { role } = body;
    const content = body.parts ?? body.content;
    if (content === undefined) throw invalidField('content', 'or parts must be given.');
    requireFilesFromUser(role, content, body.parts ? 'parts' : 'content');
    const message = await idempotent(
      fingerprint,
      async () => {
        const receipt = await this.histories.findReceipt(caller.tenant_id, id);
        if (receipt && caller.restrictions) await this.permitted.conversation(caller, params.id);
        return receipt && { ...receipt, answer: receipt.message };
      },
      () =>
        this.conversations.change(
          keyFor(caller, params.id),
          async (change) => {
            requireAccess(caller, change.state);
            requireNoTest(change.state, 'take a message');
            const files = await this.files.namedIn(caller, change.state, [content]);
            const message = { ...clientMessage(role, files.read(content)), createdAt: change.timestamp };
            acceptMessage(change, message, { id, fingerprint });
            await files.hold();
          },
          ({ receipts }) => (receipts[0] as Receipt).message,
        ),
    );
    return { body: message };
  }

  @MessagePattern(InterruptConversation.subject)
  async interrupt(
    @Payload() request: PayloadOf<typeof InterruptConversation>,
  ): Promise<ReplyOf<typeof InterruptConversation>> {
    const { caller, params, body } = request;
    const key = keyFor(caller, params.id);
    const turnId = body.turn_id?.toLowerCase();
    if (turnId === undefined && body.heard !== undefined)
      throw invalidField('turn_id', 'must be given with heard.');
    const named = turnId === undefined ? undefined : await this.turns.findRecord(key.tenantId, turnId);
    await this.conversations.change(key, async (change) => {
      requireAccess(caller, change.state);
      requireNoTest(change.state, 'be interrupted');
      if (turnId && named?.conversationId !== key.id) {
        throw invalidField('turn_id', 'must be a turn of this conversation.');
      }
      interruptTurn(change, turnId);
      if (turnId === undefined || body.heard === undefined) return;
      keepOnlyHeard(change, turnId, body.heard.length, await this.histories.recent(change.state));
    });
    return { body: {} };
  }
}
