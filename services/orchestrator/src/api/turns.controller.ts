import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CancelTurn, CreateTurn, GetTurn, invalidField, isOutage, IsTurnBusy, ListTurns } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { ExecutorClient } from '../calls/executor-client';
import { InheritedCalls } from '../calls/inherited-calls';
import { Setups, setupRequestOf } from '../definitions/setups';
import { acceptTurn } from '../machine/accept';
import { applyDecisions } from '../machine/call-update';
import type { Change } from '../machine/change';
import { openChat } from '../machine/new-conversation';
import { isAwaitingApproval } from '../machine/turn-view';
import { markVariables } from '../machine/variables';
import { checkedOutputSchema } from '../prompts/output-schema';
import { requirePossibleChoice } from '../prompts/tool-choice';
import { ConversationRows } from '../storage/conversation-rows';
import { TurnRows } from '../storage/turn-rows';
import { keyFor } from './access';
import { TurnCanceller } from './turn-canceller';
import { TurnReader } from './turn-reader';
import { TurnStarter } from './turn-starter';

const DECISIONS_TIMEOUT_MS = 2000;

@Controller()
export class TurnsController {
  constructor(
    private readonly starter: TurnStarter,
    private readonly reader: TurnReader,
    private readonly canceller: TurnCanceller,
    private readonly rows: TurnRows,
    private readonly conversationRows: ConversationRows,
    private readonly setups: Setups,
    private readonly executor: ExecutorClient,
    private readonly inheritedCalls: InheritedCalls,
  ) {}

  @MessagePattern(CreateTurn.subject)
  async create(@Payload() request: PayloadOf<typeof CreateTurn>): Promise<ReplyOf<typeof CreateTurn>> {
    const { caller } = request;
    const { agent, conversation_id, input, variables, tool_choice: toolChoice, interrupt } = request.body;
    const { output_schema } = request.body;
    if ((agent === undefined) === (conversation_id === undefined))
      throw invalidField('agent', 'or conversation_id must be given, and not both.');
    const turn = { type: 'message', input, toolChoice, interrupt } as const;

    if (conversation_id === undefined) {
      const body = await this.starter.inNewConversation(request, async (change, identity) => {
        const setup = await this.setups.current({ tenantId: caller.tenant_id, agent }, caller.revision);
        requirePossibleChoice(toolChoice, setup);
        const outputSchema = await checkedOutputSchema(output_schema, setup);
        const { parentTraceparent } = identity;
        await openChat(
          change,
          setup,
          { variables },
          { firstTurn: Object.assign({ outputSchema }, identity, turn), parentTraceparent },
        );
      });
      return { body };
    }
    const body = await this.starter.inConversation(request, conversation_id, async (change, identity) => {
      const setup = await this.setups.current(
        await setupRequestOf(change.state, change.payloads),
        caller.revision,
      );
      requirePossibleChoice(toolChoice, setup);
      await markVariables(change, setup.marks);
      await this.catchUpOnDecisions(change);
      await this.inheritedCalls.catchUp(change);
      // A turn that has to wait looks its definitions up when it starts, as the agent may change until then.
      await acceptTurn(change, {
        variables,
        outputSchema: await checkedOutputSchema(output_schema, setup),
        setup: change.state.turn ? undefined : setup,
        ...identity,
        ...turn,
      });
    });
    return { body };
  }

  @MessagePattern(GetTurn.subject)
  async get(@Payload() { caller, params }: PayloadOf<typeof GetTurn>): Promise<ReplyOf<typeof GetTurn>> {
    return { body: await this.reader.get(caller, params.id) };
  }

  @MessagePattern(IsTurnBusy.subject)
  async isBusy(
    @Payload() { tenant_id, id }: PayloadOf<typeof IsTurnBusy>,
  ): Promise<ReplyOf<typeof IsTurnBusy>> {
    return { busy: await this.rows.isBusy(tenant_id, id) };
  }

  @MessagePattern(ListTurns.subject)
  async list(
    @Payload() { caller, params, query }: PayloadOf<typeof ListTurns>,
  ): Promise<ReplyOf<typeof ListTurns>> {
    const key = keyFor(caller, params.id);
    await this.conversationRows.get(key);
    const page = await this.rows.page(key, query);
    return { body: { ...page, data: await this.reader.withCurrentCalls(key.tenantId, page.data) } };
  }

  @MessagePattern(CancelTurn.subject)
  async cancel(
    @Payload() { caller, params }: PayloadOf<typeof CancelTurn>,
  ): Promise<ReplyOf<typeof CancelTurn>> {
    return { body: await this.canceller.cancel(caller, params.id) };
  }

  /** A decision that has been answered holds for the client's next turn, even if its update is still on its way. */
  private async catchUpOnDecisions(change: Change): Promise<void> {
    const { context, calls } = change.state;
    if (!isAwaitingApproval(change.state)) return;
    try {
      const awaiting = calls.filter(({ awaitsApproval }) => awaitsApproval);
      const statuses = await this.executor.readStatuses(context.tenant_id, awaiting, DECISIONS_TIMEOUT_MS);
      applyDecisions(
        change,
        statuses.filter((call) => !call.awaits_approval).map(({ id }) => id),
      );
    } catch (error) {
      // Turns are accepted while no executor runs.
      if (!isOutage(error)) throw error;
    }
  }
}
