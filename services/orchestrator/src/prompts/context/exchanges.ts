import type { NewMessage } from '../../messages/history-message';
import { isResult, shortResult } from './shorten';
import { historyTokens } from './sizes';

/** The room that a turn's own steps always have, if only for a note of them. */
const LEAST_STEP_TOKENS = 400;

/** A user's message and all that followed it, with its size in each of the forms that it can take. */
export interface Exchange {
  messages: NewMessage[];
  whole: number;
  /** With its results shortened. */
  short: number;
  /** While it is the newest, it can be made no smaller than this. */
  least: number;
  /** Without its steps. */
  asked: number;
  /** Its system messages, which stay when the rest is left out. */
  instructions: number;
}

export function isInstruction({ role }: NewMessage): boolean {
  return role === 'system';
}

/** What the model has said and done, as opposed to what it was asked. */
export function isStep(message: NewMessage): boolean {
  return message.role === 'assistant' || isResult(message);
}

/** A message that got no answer is an exchange of its own. A late result stays with the message after it. */
export function splitExchanges(messages: NewMessage[]): NewMessage[][] {
  const groups: NewMessage[][] = [];
  let lastRole: NewMessage['role'] | undefined;
  for (const message of messages) {
    const opens = (message.role === 'user' || message.role === 'late_result') && lastRole !== 'late_result';
    if (opens || groups.length === 0) groups.push([]);
    groups.at(-1)?.push(message);
    if (!isInstruction(message)) lastRole = message.role;
  }
  return groups;
}

export function exchangeOf(messages: NewMessage[]): Exchange {
  const short = historyTokens(messages.map(shortResult));
  const asked = historyTokens(messages.filter((message) => !isStep(message)));
  return {
    messages,
    whole: historyTokens(messages),
    short,
    least: Math.min(short, asked + LEAST_STEP_TOKENS),
    asked,
    instructions: historyTokens(messages.filter(isInstruction)),
  };
}
