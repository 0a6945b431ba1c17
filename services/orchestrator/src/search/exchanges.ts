import { LIMITS } from '#contracts';
import { joinedText, type NewMessage } from '../messages/history-message';
import { callsIn } from '../messages/message';
import { queryOf } from './search-tool';

/** How many of the user's last messages are searched for. */
const SEARCHED_MESSAGES = 4;

/** What a user's message asks for, and the names of the tools that were then called. */
export interface Exchange {
  query: string;
  called: string[];
}

/**
 * The last exchanges in their order, so that their tools are found again in theirs. The first has no query, and
 * stands for all that came before.
 */
export function exchangesOf(history: readonly NewMessage[]): Exchange[] {
  const searched = history.filter(({ role }) => role === 'user').slice(-SEARCHED_MESSAGES);
  const recent = new Set([...new Set(history.flatMap(namesCalledIn))].slice(-LIMITS.toolsPerStep));
  const exchanges: Exchange[] = [{ query: '', called: [] }];
  for (const message of history) {
    if (message.role === 'user' && searched.includes(message))
      exchanges.push({ query: queryOf(joinedText(message.parts)), called: [] });
    for (const name of namesCalledIn(message)) if (recent.delete(name)) exchanges.at(-1)!.called.push(name);
  }
  return exchanges;
}

function namesCalledIn(message: NewMessage): string[] {
  return message.role === 'assistant' ? callsIn(message.parts).map(({ name }) => name) : [];
}
