import { type Caller, hasLists, likePatternsOf, maySeeWorkOf, mayUse } from '#contracts';
import { notFound, notListed, ToolbusError } from '#contracts';
import { firstAgentOf, hasOwnTools } from '../machine/opened-with';
import type { ConversationState } from '../machine/state';
import type { ConversationKey, ListFilter } from '../storage/conversation-rows';

/** A browser's token opens one conversation. */
export function mayOpen(caller: Caller, conversationId: string): boolean {
  return (caller.conversation_id ?? conversationId).toLowerCase() === conversationId.toLowerCase();
}

/** Throws `not_found` for a conversation that the caller may not open. */
export function keyFor(caller: Caller, id: string): ConversationKey {
  if (!mayOpen(caller, id)) throw notFound('conversation', id);
  return { tenantId: caller.tenant_id, id: id.toLowerCase() };
}

/** Throws `not_found` for one that is deleted or another user's, and `forbidden` for one that the key does not list. */
export function requireAccess(caller: Caller, state: ConversationState): void {
  if (state.deletion || !maySeeWorkOf(caller, state.context.user)) throw notFound('conversation', state.id);
  const unlisted = unlistedPartOf(caller, state);
  if (unlisted) throw notListed(unlisted);
}

/** A client's work in a test's conversation would change the run's result, and a fork would act on made-up results. */
export function requireNoTest({ context: { test } }: ConversationState, action: string): void {
  if (!test) return;
  const detail = `This conversation belongs to the suite's run ${test.run_id}, so it cannot ${action}. Open a new one.`;
  throw new ToolbusError('conflict', detail);
}

/** Its case could otherwise pass without the calls that it would have made, or has made. */
export function requireNoNestedTest({ context: { test }, parent }: ConversationState, action: string): void {
  if (!test || !parent) return;
  const detail = `This is nested work of the suite's run ${test.run_id}, so it cannot be ${action} by itself. Cancel the run, or delete its trial's conversation.`;
  throw new ToolbusError('conflict', detail);
}

export function isListed(caller: Caller, state: ConversationState): boolean {
  return unlistedPartOf(caller, state) === undefined;
}

/** Narrows a list's query to what the key may see. */
export function listFilterOf(caller: Caller, query: ListFilter): ListFilter {
  const user = caller.restrictions?.user ?? query.user;
  return { ...query, user, firstAgents: likePatternsOf(caller, 'agents') };
}

function unlistedPartOf(caller: Caller, state: ConversationState): string | undefined {
  if (!hasLists(caller)) return undefined;
  if (state.kind === 'run' || state.parent) return 'workflows';
  const agent = firstAgentOf(state);
  if (agent === null) return 'a bare model';
  if (!mayUse(caller, 'agents', agent)) return `the agent "${agent}"`;
  return hasOwnTools(state) ? "a conversation's own tools" : undefined;
}
