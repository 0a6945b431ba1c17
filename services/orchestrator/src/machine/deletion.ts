import { type Author, DeleteConversation } from '#contracts';
import type { Change } from './change';
import { cancelQueuedTurns, finishTurn } from './finish-turn';
import type { ConversationState } from './state';
import { NO_VARIABLES } from './variables';

/** Keeps only what is needed to stop the open calls and to count the open generations. A repeat changes nothing. */
export async function deleteConversation(change: Change): Promise<void> {
  const { state } = change;
  if (state.deletion) return;
  const error = { code: 'conversation_deleted', message: 'The conversation was deleted.' };
  for (const call of state.calls) call.withdrawn = true;
  if (state.turn) await finishTurn(change, state.turn, { status: 'cancelled', error });
  await cancelQueuedTurns(change, error);
  for (const { speech } of state.generations) if (speech) speech.instruction = { value: '' };
  state.deletion = 'erasing';
  state.variables = { value: NO_VARIABLES };
  state.inbox = [];
  state.unknownCalls = state.inheritedCalls = state.foundTools = state.fingerprint = undefined;
  if (state.completionOrigin) state.completionOrigin.effects = undefined;
  state.messageCount = state.historyBytes = 0;
  state.historyEpoch++;
  state.tools = state.lastSetup = state.phone = state.greeting = state.followUp = state.ended = undefined;
}

/** The entry commits with the deletion, through the usage outbox. */
export function auditDeletion({ state, usage, timestamp }: Change, requestId: string, author: Author): void {
  const { tenant_id, user } = state.context;
  const audit = { action: DeleteConversation.id, target: state.id, author };
  usage.push({ id: requestId, tenant_id, user, occurred_at: timestamp, amounts: {}, audit });
}

/** The executor has recorded the withdrawal of each open call, so their orders are needed no more. */
export function forgetCalls({ state }: Change): void {
  state.calls = [];
}

export function completeErasure({ state }: Change): void {
  state.deletion = 'erased';
}

/** An erased conversation keeps its user only until its last generation has been counted as theirs. */
export function forgetUserOnceErased(state: ConversationState): void {
  if (state.deletion === 'erased' && state.generations.length === 0)
    state.context = { ...state.context, user: undefined };
}
