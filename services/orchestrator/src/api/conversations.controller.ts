import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import {
  authorOf,
  type Caller,
  type Conversation as ConversationView,
  CreateConversation,
  DeleteConversation,
} from '#contracts';
import {
  ForkConversation,
  GetConversation,
  HangUp,
  idempotencyMismatch,
  invalidField,
  isOutage,
  ListConversations,
} from '#contracts';
import { type PayloadOf, ReadEvents, type ReplyOf, ToolbusError, workContextOf } from '#contracts';
import type { JsonObject } from '#json';
import { currentTraceparent } from '#telemetry';
import { Conversations } from '../conversations/conversations';
import { pinOf, Setups } from '../definitions/setups';
import { withWorkerGroups } from '../definitions/worker-groups';
import { Eraser } from '../erasure/eraser';
import { Files } from '../files/files';
import { hangUp } from '../machine/accept';
import type { Command } from '../machine/advance';
import type { Change } from '../machine/change';
import { auditDeletion, deleteConversation } from '../machine/deletion';
import { forkConversation } from '../machine/fork';
import { openChat } from '../machine/new-conversation';
import { bytesOf } from '../machine/payloads';
import type { Checkpoint, Conversation, ConversationState } from '../machine/state';
import { redactorOf } from '../machine/variables';
import { fileIdsOfMessage, possibleFileIds } from '../messages/file-ids';
import { ConversationRows } from '../storage/conversation-rows';
import { EventRows } from '../storage/event-rows';
import { Histories } from '../storage/histories';
import { TurnRows } from '../storage/turn-rows';
import { isListed, keyFor, listFilterOf, requireAccess, requireNoNestedTest, requireNoTest } from './access';
import { wantedPin } from './agent-version';
import { ClientFiles } from './client-files';
import { idempotent } from './idempotent';
import { PermittedWork } from './permitted-work';
import { queuedTurnsOf } from './queued-turns';
import { RequestLimits } from './request-limits';

@Controller()
export class ConversationsController {
  constructor(
    private readonly conversations: Conversations,
    private readonly rows: ConversationRows,
    private readonly turns: TurnRows,
    private readonly histories: Histories,
    private readonly events: EventRows,
    private readonly setups: Setups,
    private readonly permitted: PermittedWork,
    private readonly limits: RequestLimits,
    private readonly eraser: Eraser,
    private readonly files: Files,
    private readonly clientFiles: ClientFiles,
  ) {}

  @MessagePattern(CreateConversation.subject)
  async create(
    @Payload() request: PayloadOf<typeof CreateConversation>,
  ): Promise<ReplyOf<typeof CreateConversation>> {
    const { caller } = request;
    const settings = { ...request.body, tools: withWorkerGroups(request.body.tools, request.request_id) };
    if ((settings.agent === undefined) === (settings.model === undefined))
      throw invalidField('agent', 'or model must be given, and not both.');
    const pin = wantedPin(caller, settings);
    const checks = this.limits.checksFor(caller);
    const { body } = await this.open(request, async (change) => {
      const setup = await this.setups.current(
        { ...settings, pin, tenantId: caller.tenant_id },
        caller.revision,
      );
      if (setup.on_start.length > 0) await checks.requireBudget(caller.user);
      await openChat(
        change,
        setup,
        { ...settings, pin: pin && pinOf(setup) },
        { parentTraceparent: currentTraceparent() },
      );
      if (change.state.openingTurnId) await checks.admit(caller.user);
      await (await this.clientFiles.namedIn(caller, change.state)).hold(settings.variables);
    });
    // These two are for a repeat, which runs no command.
    if (body.user !== caller.user) throw idempotencyMismatch();
    if (body.opening_turn_id) await checks.admit(caller.user);
    return { body };
  }

  @MessagePattern(ForkConversation.subject)
  fork(@Payload() request: PayloadOf<typeof ForkConversation>): Promise<ReplyOf<typeof ForkConversation>> {
    const { caller, params, body } = request;
    return this.open(request, async (change) => {
      const parent = await this.permitted.conversation(caller, params.id);
      requireNoTest(parent.state, 'be forked');
      const earlier = body.after_turn ? await this.checkpointAfter(parent.state, body.after_turn) : undefined;
      await forkConversation(change, parent, await this.histories.sizeOf(parent.state), earlier);
      await this.holdFilesOfFork(change, parent.state);
    });
  }

  @MessagePattern(GetConversation.subject)
  async get(
    @Payload() { caller, params }: PayloadOf<typeof GetConversation>,
  ): Promise<ReplyOf<typeof GetConversation>> {
    const stored = await this.permitted.conversation(caller, params.id);
    const view = await conversationView(stored, stored.updatedAt);
    return { body: { ...view, queued_turns: await queuedTurnsOf(stored) } };
  }

  @MessagePattern(ListConversations.subject)
  async list(
    @Payload() { caller, query }: PayloadOf<typeof ListConversations>,
  ): Promise<ReplyOf<typeof ListConversations>> {
    const page = await this.rows.list(
      caller.tenant_id,
      listFilterOf(caller, query),
      'chat',
      async (stored) => {
        // The columns that the query reads are not set in a row that format 1 wrote.
        if (!isListed(caller, stored.state)) return undefined;
        const item = await conversationView(stored, stored.updatedAt);
        return { item, bytes: bytesOf(stored.state.variables, stored.state.greeting) };
      },
    );
    return { body: page };
  }

  @MessagePattern(DeleteConversation.subject)
  async delete(
    @Payload() { request_id, caller, params }: PayloadOf<typeof DeleteConversation>,
  ): Promise<ReplyOf<typeof DeleteConversation>> {
    const deleted = await this.conversations.change(
      keyFor(caller, params.id),
      (change) => {
        requireAccess(caller, change.state);
        requireNoNestedTest(change.state, 'deleted');
        auditDeletion(change, request_id, authorOf(caller));
        return deleteConversation(change);
      },
      ({ state, payloads }) => ({ state, payloads }),
    );
    // The deletion has committed, so the sweeper finishes whatever an outage leaves undone.
    await this.eraser.erase(deleted).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
    return { body: {} };
  }

  @MessagePattern(HangUp.subject)
  async hangUp(
    @Payload() { tenant_id, conversation_id }: PayloadOf<typeof HangUp>,
  ): Promise<ReplyOf<typeof HangUp>> {
    const traceparent = currentTraceparent();
    await this.conversations.change({ tenantId: tenant_id, id: conversation_id }, (change) =>
      hangUp(change, traceparent),
    );
    return {};
  }

  @MessagePattern(ReadEvents.subject)
  async readEvents(@Payload() request: PayloadOf<typeof ReadEvents>): Promise<ReplyOf<typeof ReadEvents>> {
    const { state } = await this.rows.get({ tenantId: request.tenant_id, id: request.conversation_id });
    return this.events.after(state, request.after);
  }

  /** Makes a conversation whose id is the request's. */
  private async open(
    { request_id: id, fingerprint, caller }: { request_id: string; fingerprint?: string; caller: Caller },
    command: Command,
  ): Promise<{ body: ConversationView }> {
    const body = await idempotent(
      fingerprint,
      async () => {
        const stored = await this.rows.find({ tenantId: caller.tenant_id, id });
        if (!stored || stored.state.deletion) return undefined;
        if (stored.state.fingerprint === fingerprint) requireAccess(caller, stored.state);
        return {
          fingerprint: stored.state.fingerprint,
          answer: await conversationView(stored, stored.updatedAt),
        };
      },
      () =>
        this.conversations.create(
          id,
          workContextOf(caller),
          (change) => {
            change.state.fingerprint = fingerprint;
            return command(change);
          },
          (change) => conversationView(change, change.now),
        ),
    );
    return { body };
  }

  private async holdFilesOfFork(change: Change, parent: ConversationState): Promise<void> {
    const { state, payloads, messages, copiedHistory } = change;
    const { values } = await payloads.read(state.variables);
    const ids = possibleFileIds(values, ...messages.map(({ text }) => text));
    if (parent.origin) {
      // The files of nested work are held by the outermost conversation.
      const copied = (await this.histories.recent(parent)).filter(
        ({ position }) => position < state.messageCount,
      );
      const access = { tenant_id: state.context.tenant_id, conversation_id: parent.origin.conversation_id };
      await this.files.attach(
        access,
        [...ids, ...copied.flatMap(({ message }) => fileIdsOfMessage(message))],
        state.id,
      );
    }
    await this.files.attachToFork({
      tenantId: state.context.tenant_id,
      parentId: parent.id,
      forkId: state.id,
      messageCount: copiedHistory?.messageCount ?? 0,
      otherText: ids.join(),
    });
  }

  private async checkpointAfter({ id, context }: ConversationState, turnId: string): Promise<Checkpoint> {
    const record = await this.turns.findRecord(context.tenant_id, turnId);
    if (record?.conversationId !== id)
      throw invalidField('after_turn', 'must be a turn of this conversation.');
    if (record.checkpoint) return record.checkpoint;
    throw new ToolbusError(
      'conflict',
      'The turn in after_turn has not ended. Wait for it, or name an earlier one.',
    );
  }
}

async function conversationView(
  { state, payloads }: Conversation,
  updatedAt: Date,
): Promise<ConversationView> {
  const variables = await payloads.read(state.variables);
  return {
    id: state.id,
    user: state.context.user,
    status: state.ended ? 'ended' : 'open',
    agent: state.agent,
    agent_version: state.pin?.version,
    suite_run_id: state.context.test?.run_id,
    model: state.model,
    state: state.state,
    variables: redactorOf(variables).json(variables.values) as JsonObject,
    phone: state.phone,
    opening_turn_id: state.openingTurnId,
    greeting: state.greeting && (await payloads.read(state.greeting)),
    transfer: state.ended?.transfer,
    forked_from: state.forkedFrom,
    last_event_id: state.lastEventId,
    created_at: state.createdAt,
    updated_at: updatedAt.toISOString(),
  };
}
