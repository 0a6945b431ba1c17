import { Injectable } from '@nestjs/common';
import { type Caller, hasLists, maySeeWorkOf, notFound, type Turn } from '#contracts';
import { ConversationRows, type StoredConversation } from '../storage/conversation-rows';
import { keyFor, mayOpen, requireAccess } from './access';

/** Checks stored work against a caller's token or key. */
@Injectable()
export class PermittedWork {
  constructor(private readonly rows: ConversationRows) {}

  async conversation(caller: Caller, id: string): Promise<StoredConversation> {
    const stored = await this.rows.get(keyFor(caller, id));
    requireAccess(caller, stored.state);
    return stored;
  }

  async requireTurn(caller: Caller, { id, conversation_id, user }: Turn): Promise<void> {
    if (!mayOpen(caller, conversation_id) || !maySeeWorkOf(caller, user)) throw notFound('turn', id);
    if (hasLists(caller)) await this.conversation(caller, conversation_id);
  }
}
