import { type Caller, notFound } from '#contracts';
import type { Change } from '../machine/change';
import type { ConversationKey } from '../storage/conversation-rows';

/** A browser's token opens one conversation. */
export function mayOpen(caller: Caller, conversationId: string): boolean {
  return (caller.conversation_id ?? conversationId).toLowerCase() === conversationId.toLowerCase();
}

/** Throws `not_found` for a conversation that the caller may not open. */
export function keyFor(caller: Caller, id: string): ConversationKey {
  if (!mayOpen(caller, id)) throw notFound('conversation', id);
  return { tenantId: caller.tenant_id, id: id.toLowerCase() };
}

export function requireUndeleted({ state }: Change): void {
  if (state.deletion) throw notFound('conversation', state.id);
}
