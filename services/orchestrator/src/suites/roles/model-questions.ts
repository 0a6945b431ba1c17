import { Injectable } from '@nestjs/common';
import type { Turn } from '#contracts';
import { Conversations } from '../../conversations/conversations';
import { Setups } from '../../definitions/setups';
import { acceptTurn, type TurnRequest } from '../../machine/accept';
import type { Change } from '../../machine/change';
import { openChat } from '../../machine/new-conversation';
import { clientMessage } from '../../messages/history-message';
import { type ConversationKey, ConversationRows, unlessConflict } from '../../storage/conversation-rows';
import { TurnRows } from '../../storage/turn-rows';
import { type Trial, turnIdIn } from '../trials/trial';

export interface Question extends Pick<TurnRequest, 'outputSchema' | 'maxSteps'> {
  conversation: ConversationKey;
  /** Its place in the conversation, from 0. */
  index: number;
  model: string;
  instructions: string;
  /** Called only if the question has not been asked yet. */
  text(): string | Promise<string>;
}

/** Asks a bare model in a conversation of its own, so that the request is limited, counted and recovered as turns are. */
@Injectable()
export class ModelQuestions {
  constructor(
    private readonly conversations: Conversations,
    private readonly rows: ConversationRows,
    private readonly turns: TurnRows,
    private readonly setups: Setups,
  ) {}

  /** Gives the turn once it has ended. However often this is called, the model is asked once. */
  async ask({ tenantId, context }: Trial, question: Question): Promise<Turn | undefined> {
    const { conversation, index, model, instructions, outputSchema, maxSteps } = question;
    const id = turnIdIn(conversation, index);
    // Read first, so that a turn which is added after the look below has changed it.
    const seen = (await this.rows.find(conversation))?.state;
    const turn = await this.turns.find(tenantId, id);
    if (turn) return turn.finished_at ? turn : undefined;

    const setup = await this.setups.current({ tenantId, model });
    const input = await question.text();
    const request = { id, type: 'message', input, outputSchema, maxSteps, setup } as const;
    if (seen) {
      await this.rows.get(conversation);
      await this.conversations.change(conversation, async (change) => {
        if (!change.state.deletion && change.state.lastEventId === seen.lastEventId)
          await acceptTurn(change, request);
      });
      return undefined;
    }
    const open = (change: Change): Promise<void> => {
      change.append(clientMessage('system', instructions));
      return openChat(change, setup, { model }, { firstTurn: request });
    };
    return this.conversations.create(conversation.id, context, open, () => undefined).catch(unlessConflict);
  }
}

/** Why a turn has no answer. */
export function failureOf({ error }: Turn): string {
  return error ? `(${error.code}): ${error.message}` : '(cancelled).';
}
