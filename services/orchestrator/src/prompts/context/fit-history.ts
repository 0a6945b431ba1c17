import type { NewMessage } from '../../messages/history-message';
import { type Exchange, exchangeOf, isInstruction, splitExchanges } from './exchanges';
import { fitExchange, type Fitted } from './fit-exchange';
import { leftOutCallsNote } from './left-out-calls';
import { cutMessage, isResult, shortResult } from './shorten';
import { historyTokens, messageTokens } from './sizes';

const MAX_NOTE_TOKENS = 2000;
/** Enough for what a closing message asks, without what it quotes. */
const LEAST_CLOSING_TOKENS = 150;

/** How many of the oldest exchanges are left out, and how many are at least shortened. */
interface Trim {
  dropped: number;
  shortened: number;
}

/**
 * Fits a history, and the `closing` messages after it, into `budget` tokens. It passes the budget only for the
 * leading system messages, the user's last message and the least that shows what has been done about it.
 */
export function fitHistory(
  history: readonly NewMessage[],
  closing: readonly NewMessage[],
  budget: number,
  harmlessTools: ReadonlySet<string>,
): Fitted {
  const dialogueStart = history.findIndex((message) => !isInstruction(message));
  if (dialogueStart < 0 || historyTokens(history) + historyTokens(closing) <= budget)
    return { messages: [...history, ...closing] };
  const leading = history.slice(0, dialogueStart);
  const room = budget - historyTokens(leading);

  const groups = splitExchanges(withoutExcessInstructions(history.slice(dialogueStart), room / 2));
  const closingTokens = Math.max(room / 8, LEAST_CLOSING_TOKENS);
  const newest = exchangeOf([
    ...(groups.pop() ?? []),
    ...closing.map((message) => cutMessage(message, closingTokens)),
  ]);
  const older = groups.map((messages) => exchangeOf(messages.map((message) => withinReach(message, room))));
  const { dropped, shortened } = planTrim(older, newest, room);

  const leftOut = older.slice(0, dropped).flatMap(({ messages }) => messages);
  const kept = [
    ...leftOut.filter(isInstruction),
    ...older.slice(dropped, shortened).flatMap(({ messages }) => messages.map(shortResult)),
    ...older.slice(shortened).flatMap(({ messages }) => messages),
  ];
  const spare = room - historyTokens(kept) - newest.least;
  const note = leftOutCallsNote(leftOut, harmlessTools, Math.min(spare, noteRoom(room))).messages;
  const fitted = fitExchange(newest, newest.least + Math.max(spare - historyTokens(note), 0), harmlessTools);
  return { ...fitted, messages: [...leading, ...note, ...kept, ...fitted.messages] };
}

function noteRoom(room: number): number {
  return Math.min(room / 5, MAX_NOTE_TOKENS);
}

/** Keeps the newest system messages that fit, or else a client that keeps adding them would end the conversation. */
function withoutExcessInstructions(messages: NewMessage[], tokens: number): NewMessage[] {
  let left = tokens;
  const fits = (message: NewMessage): boolean => {
    if (messageTokens(message) > left) return false;
    left -= messageTokens(message);
    return true;
  };
  return messages
    .toReversed()
    .filter((message) => !isInstruction(message) || fits(message))
    .reverse();
}

/** A message that could hardly stay would otherwise push out everything before it. */
function withinReach(message: NewMessage, room: number): NewMessage {
  return isResult(message) || messageTokens(message) <= room * 0.75 ? message : cutMessage(message, room / 8);
}

/**
 * Replays how the history grew, and makes room each time that it overflowed. Each time frees far more than
 * it must, so the next turns come to the same result, and a provider's cache of the request's start still hits.
 */
function planTrim(older: Exchange[], newest: Exchange, room: number): Trim {
  const trim = { dropped: 0, shortened: 0 };
  let size = 0;
  for (const [count, next] of [...older, newest].entries()) {
    if (size + next.whole > room) {
      const target = Math.min(room / 2, room - next.whole);
      for (; trim.shortened < count && size > target; trim.shortened++) {
        const { whole, short } = older[trim.shortened] as Exchange;
        size -= whole - short;
      }
      // Large results may not push out what the user has said: they are cut to half of the room first.
      const needed = Math.max(next.least, Math.min(next.whole, room / 2));
      const overflows = (): boolean => size + needed > room;
      // The exchange just before is what the user most often refers to, so it goes only if it must.
      const droppable = overflows() ? count - 1 : 0;
      const mustDrop = (): boolean => overflows() || (trim.dropped < droppable && size > room / 3);
      for (; trim.dropped < trim.shortened && mustDrop(); trim.dropped++) {
        const { short, instructions } = older[trim.dropped] as Exchange;
        size -= short - instructions - (trim.dropped === 0 ? noteRoom(room) : 0);
      }
    }
    size += next.whole;
  }
  return trim;
}
