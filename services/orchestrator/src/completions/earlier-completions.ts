import { Injectable } from '@nestjs/common';
import {
  type Caller,
  type ChatInput,
  conversationOpenedBy,
  LIMITS,
  maySeeWorkOf,
  ToolbusError,
} from '#contracts';
import { isListed } from '../api/access';
import { Files } from '../files/files';
import { requireOpen } from '../machine/accept';
import { withoutDefinitions } from '../machine/found-tools';
import type { Resumption } from '../machine/new-conversation';
import type { Checkpoint, CompletionOrigin, Conversation, ConversationState } from '../machine/state';
import { fileIdsOfMessage, possibleFileIds } from '../messages/file-ids';
import type { NewMessage } from '../messages/history-message';
import { ConversationRows } from '../storage/conversation-rows';
import { Histories } from '../storage/histories';
import { TurnRows } from '../storage/turn-rows';
import { turnsOfClientCalls } from './client-history';

/** Older turns stay as the client tells them, which bounds the reads of one request. */
const RESTORED_TURNS = 100;

interface EarlierTurn extends Required<Omit<CompletionOrigin, 'effects'>> {
  conversation: Conversation;
  checkpoint: Checkpoint;
}

interface Restored {
  messagesByTurn: Map<string, NewMessage[]>;
  resumption?: Resumption;
  /** The turn that gave the client its last calls. */
  continuedId?: string;
}

function continuedTurnOf(messages: ChatInput['messages']): string | undefined {
  const lastReply = messages.filter(({ role }) => role === 'assistant').slice(-1);
  return turnsOfClientCalls(lastReply).at(-1);
}

/** A client knows only its own calls of the turns that gave it some. This finds the rest of those turns. */
@Injectable()
export class EarlierCompletions {
  constructor(
    private readonly rows: ConversationRows,
    private readonly turns: TurnRows,
    private readonly histories: Histories,
    private readonly files: Files,
  ) {}

  /** As in a conversation, a request that names no user is for the user of the turn that it continues. */
  async userOf({ tenant_id, user }: Caller, { messages }: ChatInput): Promise<string | undefined> {
    const turnId = user === undefined ? continuedTurnOf(messages) : undefined;
    if (turnId === undefined) return user;
    const continued = await this.rows.find({ tenantId: tenant_id, id: conversationOpenedBy(turnId) });
    return continued?.state.context.user;
  }

  async restore(caller: Caller, { agent, messages }: ChatInput): Promise<Restored> {
    const room = { bytes: LIMITS.historyBytes };
    const continuedId = continuedTurnOf(messages);
    const messagesByTurn = new Map<string, NewMessage[]>();
    let continued: EarlierTurn | undefined;
    for (const id of turnsOfClientCalls(messages).slice(-RESTORED_TURNS)) {
      const turn = await this.find(caller, id);
      if (!turn) continue;
      messagesByTurn.set(
        id,
        await this.read(turn, turn.clientMessages.end, turn.checkpoint.messageCount, room),
      );
      if (id === continuedId) continued = turn;
    }

    if (continuedId === undefined) return { messagesByTurn };
    if (!continued) {
      const detail =
        'The turn that made the last tool_calls is not stored, or is for another user or an agent that this key cannot use, so the agent might repeat its own calls. Start again without them.';
      throw new ToolbusError('conflict', detail);
    }
    return {
      messagesByTurn,
      continuedId,
      resumption: continued.agent === agent ? await this.resumptionOf(continued, room) : undefined,
    };
  }

  /** Has the new conversation hold the files of the agent's own calls and results, which its client does not know. */
  async holdFiles(
    { id, context }: ConversationState,
    { messagesByTurn, resumption, continuedId }: Restored,
  ): Promise<void> {
    const { tenant_id, user } = context;
    const resumed = resumption
      ? [
          ...resumption.openingResults.flatMap(fileIdsOfMessage),
          ...possibleFileIds(resumption.variables.values),
        ]
      : [];
    for (const [turnId, messages] of messagesByTurn) {
      const ids = [...messages.flatMap(fileIdsOfMessage), ...(turnId === continuedId ? resumed : [])];
      await this.files.attach({ tenant_id, user, conversation_id: conversationOpenedBy(turnId) }, ids, id);
    }
  }

  /** Never another user's turn, nor one that the key may not see. */
  private async find(caller: Caller, turnId: string): Promise<EarlierTurn | undefined> {
    const tenantId = caller.tenant_id;
    const [conversation, record] = await Promise.all([
      this.rows.find({ tenantId, id: conversationOpenedBy(turnId) }),
      this.turns.findRecord(tenantId, turnId),
    ]);
    const { agent, clientMessages } = conversation?.state.completionOrigin ?? {};
    if (!conversation || agent === undefined || !clientMessages || !record?.checkpoint) return undefined;
    const { user } = conversation.state.context;
    if (user !== undefined && user !== caller.user) return undefined;
    if (!maySeeWorkOf(caller, user) || !isListed(caller, conversation.state)) return undefined;
    return { agent, clientMessages, conversation, checkpoint: record.checkpoint };
  }

  private async resumptionOf(turn: EarlierTurn, room: { bytes: number }): Promise<Resumption> {
    const { state, payloads } = turn.conversation;
    requireOpen(state);
    const { messageCount, variables, inheritedCalls, foundTools, ...forkable } = turn.checkpoint;
    const before = await this.read(turn, 0, turn.clientMessages.start, room);
    const openingResults = before.filter(({ role }) => role === 'late_result');
    return {
      ...forkable,
      variables: await payloads.read(variables),
      foundTools: await withoutDefinitions(payloads, foundTools),
      openingResults,
    };
  }

  private async read(
    { conversation }: EarlierTurn,
    start: number,
    end: number,
    room: { bytes: number },
  ): Promise<NewMessage[]> {
    const messages: NewMessage[] = [];
    for await (const entries of this.histories.between(conversation.state.id, start, end)) {
      for (const { message, bytes } of entries) {
        messages.push(message);
        room.bytes -= bytes;
      }
      if (room.bytes >= 0) continue;
      const detail = `With the agent's own calls and results, these messages take more than ${LIMITS.historyBytes} bytes. Leave out the older ones.`;
      throw new ToolbusError('too_large', detail);
    }
    return messages;
  }
}
