import type { ConversationState } from './state';

/** The agent that the conversation was opened with, whichever it has been handed to since. */
export function firstAgentOf({ completionOrigin, firstAgent, agent }: ConversationState): string | null {
  return completionOrigin?.agent ?? firstAgent ?? agent;
}

/** The same, but only where it is not the current agent. */
export function handedOffFrom(state: ConversationState): string | undefined {
  const first = firstAgentOf(state);
  return first === null || first === state.agent ? undefined : first;
}

export function hasOwnTools({ tools }: ConversationState): boolean {
  return tools !== undefined && !('value' in tools && tools.value.length === 0);
}
