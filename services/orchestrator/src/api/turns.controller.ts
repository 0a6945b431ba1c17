import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { CancelTurn, CreateTurn, GetTurn, invalidField, isOutage, IsTurnBusy, ListTurns } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { ExecutorClient } from '../calls/executor-client';
import { InheritedCalls } from '../calls/inherited-calls';
import { pinOf, Setups, setupRequestOf } from '../definitions/setups';
import { acceptTurn } from '../machine/accept';
import { endWaits } from '../machine/call-update';
import type { Change } from '../machine/change';
import { openChat } from '../machine/new-conversation';
import { markVariables } from '../machine/variables';
import { isTurnWaiting } from '../machine/waiting';
import { checkedOutputSchema } from '../prompts/output-schema';
import { ToolFinder } from '../search/tool-finder';
import { keyOf } from '../storage/conversation-rows';
import { TurnRows } from '../storage/turn-rows';
import { wantedPin } from './agent-version';
import { ClientFiles } from './client-files';
import { PermittedWork } from './permitted-work';
import { TurnCanceller } from './turn-canceller';
import { TurnReader } from './turn-reader';
import { TurnStarter } from './turn-starter';

const WAITS_TIMEOUT_MS = 2000;

@Controller()
export class TurnsController {
  constructor(
    private readonly starter: TurnStarter,
    private readonly reader: TurnReader,
    private readonly canceller: TurnCanceller,
    private readonly rows: TurnRows,
    private readonly permitted: PermittedWork,
    private readonly setups: Setups,
    private readonly finder: ToolFinder,
    private readonly files: ClientFiles,
    private readonly executor: ExecutorClient,
    private readonly inheritedCalls: InheritedCalls,
  ) {}

  @MessagePattern(CreateTurn.subject)
  async create(@Payload() request: PayloadOf<typeof CreateTurn>): Promise<ReplyOf<typeof CreateTurn>> {
    const { caller } = request;
    const tenantId = caller.tenant_id;
    const { agent, conversation_id, variables, tool_choice: toolChoice, interrupt } = request.body;
    const { output_schema, user } = request.body;
    const content = request.body.parts ?? request.body.input;
    if ((agent === undefined) === (conversation_id === undefined))
      throw invalidField('agent', 'or conversation_id must be given, and not both.');
    const pin = wantedPin(caller, request.body);
    const turn = { type: 'message', toolChoice, interrupt } as const;

    if (conversation_id === undefined) {
      const body = await this.starter.inNewConversation(request, async (change, identity) => {
        const setup = await this.setups.current({ tenantId, agent, pin }, caller.revision);
        await this.finder.checkChoice(toolChoice, { tenantId, setup, state: null });
        const outputSchema = await checkedOutputSchema(output_schema, setup);
        const { parentTraceparent } = identity;
        const files = await this.files.namedIn(caller, change.state, [content]);
        const input = content && files.read(content);
        await openChat(
          change,
          setup,
          { variables, pin: pin && pinOf(setup) },
          { firstTurn: Object.assign({ outputSchema, input }, identity, turn), parentTraceparent },
        );
        await files.hold(variables);
      });
      return { body };
    }
    const target = { conversationId: conversation_id, user };
    const body = await this.starter.inConversation(request, target, async (change, identity) => {
      const setup = await this.setups.current(
        await setupRequestOf(change.state, change.payloads),
        caller.revision,
      );
      await this.finder.checkChoice(toolChoice, { tenantId, setup, state: change.state.state });
      const files = await this.files.namedIn(caller, change.state, [content]);
      await markVariables(change, setup.marks);
      await this.catchUpOnWaits(change);
      await this.inheritedCalls.catchUp(change);
      // A turn that has to wait looks its definitions up when it starts, as the agent may change until then.
      await acceptTurn(change, {
        input: content && files.read(content),
        variables,
        outputSchema: await checkedOutputSchema(output_schema, setup),
        setup: change.state.turn ? undefined : setup,
        ...identity,
        ...turn,
      });
      await files.hold(variables);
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
    const key = keyOf((await this.permitted.conversation(caller, params.id)).state);
    const page = await this.rows.page(key, query);
    return { body: { ...page, data: await this.reader.withCurrentCalls(key.tenantId, page.data) } };
  }

  @MessagePattern(CancelTurn.subject)
  async cancel(
    @Payload() { caller, params }: PayloadOf<typeof CancelTurn>,
  ): Promise<ReplyOf<typeof CancelTurn>> {
    return { body: await this.canceller.cancel(caller, params.id) };
  }

  /** A call that has gone on no longer gives way to a new turn, even if its update is still on its way. */
  private async catchUpOnWaits(change: Change): Promise<void> {
    const { context, calls } = change.state;
    if (!isTurnWaiting(change.state)) return;
    try {
      const awaiting = calls.filter(({ wait }) => wait);
      const statuses = await this.executor.readStatuses(context.tenant_id, awaiting, WAITS_TIMEOUT_MS);
      endWaits(
        change,
        statuses.filter((call) => !call.awaits_approval).map(({ id }) => id),
      );
    } catch (error) {
      // Turns are accepted while no executor runs.
      if (!isOutage(error)) throw error;
    }
  }
}
