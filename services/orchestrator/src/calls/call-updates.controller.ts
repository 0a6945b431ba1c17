import { Controller } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { KeyedQueue } from '#concurrency';
import { CallSynthesized, isOutage } from '#contracts';
import { Conversations } from '../conversations/conversations';
import { type CallUpdate, discardCallUpdate, applyCallUpdate } from '../machine/call-update';
import { type ConversationKey, unlessNotFound } from '../storage/conversation-rows';

/** A commit takes no further update once it writes this much. */
const COMMIT_BYTES = 1024 * 1024;

/** Brings calls' updates to their conversations. Those that arrive during a commit share the next one. */
@Controller()
export class CallUpdatesController {
  private readonly queue = new KeyedQueue();
  private readonly waitingByConversation = new Map<string, Set<CallUpdate>>();

  constructor(private readonly conversations: Conversations) {}

  @EventPattern<string>(CallSynthesized.subject)
  async take(@Payload() update: CallUpdate): Promise<void> {
    const id = update.call.conversation_id;
    if (id === undefined) return;
    const waiting = this.waitingByConversation.get(id) ?? new Set();
    this.waitingByConversation.set(id, waiting.add(update));
    await this.queue.run(id, async () => {
      try {
        // A late duplicate may be for a conversation that has expired.
        if (waiting.has(update))
          await this.commit({ tenantId: update.tenant_id, id }, update, waiting).catch(unlessNotFound);
      } finally {
        waiting.delete(update);
        if (waiting.size === 0 && this.waitingByConversation.get(id) === waiting)
          this.waitingByConversation.delete(id);
      }
    });
  }

  /** Commits `first`, and removes from `waiting` the others that went with it. */
  private async commit(key: ConversationKey, first: CallUpdate, waiting: Set<CallUpdate>): Promise<void> {
    let taken: CallUpdate[] = [];
    try {
      await this.conversations.change(key, async (change) => {
        taken = [];
        for (const update of waiting) {
          await applyCallUpdate(change, update);
          taken.push(update);
          if (change.bytes > COMMIT_BYTES) break;
        }
      });
      for (const update of taken) waiting.delete(update);
    } catch (error) {
      if (isOutage(error)) throw error;
      // Any of them may be the cause, so each is tried alone.
      await this.conversations.changeOrFail(
        key,
        (change) => applyCallUpdate(change, first),
        (change) => discardCallUpdate(change, first),
      );
    }
  }
}
