import type { NewMessage } from '../../messages/history-message';
import { type Exchange, isStep } from './exchanges';
import { leftOutCallsNote } from './left-out-calls';
import { cutResult, isResult, SHORT_RESULT_TOKENS, shortResult } from './shorten';
import { messageTokens, sum } from './sizes';

export interface Fitted {
  messages: NewMessage[];
  /** The model cannot see each call of this turn that had an effect, so it could repeat one. */
  hidesEffects?: boolean;
}

/** Cuts the newest exchange's results, and if that is not enough, leaves out its first steps. */
export function fitExchange(exchange: Exchange, room: number, harmlessTools: ReadonlySet<string>): Fitted {
  const { messages, whole, short, asked } = exchange;
  if (whole <= room) return { messages };
  if (short <= room) return { messages: withResultsCut(messages, room) };

  let size = short;
  let end = 0;
  for (const message of messages) {
    // Half of the steps' room is for the note. A call and its results go together.
    if (size - asked <= (room - asked) / 2 && message.role !== 'tool') break;
    if (isStep(message)) size -= messageTokens(shortResult(message));
    end++;
  }
  const head = messages.slice(0, end);
  const { messages: note, hidesEffects } = leftOutCallsNote(head, harmlessTools, room - size);
  const kept = [...head.filter((message) => !isStep(message)), ...note, ...messages.slice(end)];
  return { messages: withResultsCut(kept, room), hidesEffects };
}

/** The longest results are cut to one length, so that short ones stay whole. */
function withResultsCut(messages: NewMessage[], room: number): NewMessage[] {
  const results = messages.filter(isResult).sort((a, b) => messageTokens(a) - messageTokens(b));
  const extraOf = (result: NewMessage): number => messageTokens(result) - messageTokens(shortResult(result));
  let spare = room - sum(messages, (message) => messageTokens(shortResult(message)));
  for (const [index, result] of results.entries()) {
    const share = Math.floor(spare / (results.length - index));
    if (extraOf(result) > share) {
      // A shortened result can end a little before its limit.
      const tokens = SHORT_RESULT_TOKENS + Math.max(share - 2, 0);
      return messages.map((message) => cutResult(message, tokens));
    }
    spare -= extraOf(result);
  }
  return messages;
}
