import type { NewMessage } from '../../messages/history-message';
import { leftOutCallsNote } from './left-out-calls';
import { cutMessage, cutResult, isResult, SHORT_RESULT_TOKENS, shortResult } from './shorten';
import { historyTokens, messageTokens, sum } from './sizes';

const MAX_NOTE_TOKENS = 2000;
/** What a note's message takes beside its text. */
const NOTE_FRAME_TOKENS = messageTokens({ role: 'user', parts: [] });

/** A user's message and all that followed it, with its size in each of the forms that it can take. */
interface Exchange {
  messages: NewMessage[];
  whole: number;
  /** With its results shortened. */
  short: number;
  /** Its system messages, which stay when the rest is left out. */
  instructions: number;
}

/** How many of the oldest exchanges are left out, and how many are at least shortened. */
interface Trim {
  dropped: number;
  shortened: number;
}

/**
 * Fits a history into `budget` tokens. It passes the budget only where the leading system messages and the user's
 * last message do so alone. `closing` goes at the end, and is never cut.
 */
export function fitHistory(
  history: readonly NewMessage[],
  closing: readonly NewMessage[],
  budget: number,
  harmlessTools: ReadonlySet<string>,
): NewMessage[] {
  if (historyTokens(history) + historyTokens(closing) <= budget) return [...history, ...closing];
  const dialogueStart = history.findIndex((message) => !isInstruction(message));
  if (dialogueStart < 0) return [...history, ...closing];
  const leading = history.slice(0, dialogueStart);
  const room = budget - historyTokens(leading);

  const groups = splitExchanges(withoutExcessInstructions(history.slice(dialogueStart), room / 2));
  const newest = [...(groups.pop() ?? []), ...closing];
  const older = groups.map((messages) => exchangeOf(messages.map((message) => withinReach(message, room))));
  const { dropped, shortened } = planTrim(older, exchangeOf(newest), room);

  const leftOut = older.slice(0, dropped).flatMap(({ messages }) => messages);
  const kept = [
    ...leftOut.filter(isInstruction),
    ...older.slice(dropped, shortened).flatMap(({ messages }) => messages.map(shortResult)),
    ...older.slice(shortened).flatMap(({ messages }) => messages),
  ];
  const noteWithin = (messages: NewMessage[], tokens: number): NewMessage[] =>
    leftOutCallsNote(messages, harmlessTools, Math.min(tokens, noteRoom(room)) - NOTE_FRAME_TOKENS);
  const spare = room - historyTokens(kept) - requiredTokens(newest);
  const before = [...leading, ...noteWithin(leftOut, hasSteps(newest) ? spare / 2 : spare), ...kept];
  return [...before, ...fitExchange(newest, budget - historyTokens(before), noteWithin)];
}

function isInstruction({ role }: NewMessage): boolean {
  return role === 'system';
}

/** What the model has said and done, as opposed to what it was asked. */
function isStep(message: NewMessage): boolean {
  return message.role === 'assistant' || isResult(message);
}

function hasSteps(messages: NewMessage[]): boolean {
  return messages.some(isStep);
}

function requiredTokens(messages: NewMessage[]): number {
  return historyTokens(messages.filter((message) => !isStep(message)));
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

/** A message that got no answer is an exchange of its own. A late result stays with the message after it. */
function splitExchanges(messages: NewMessage[]): NewMessage[][] {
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

function exchangeOf(messages: NewMessage[]): Exchange {
  return {
    messages,
    whole: historyTokens(messages),
    short: historyTokens(messages.map(shortResult)),
    instructions: historyTokens(messages.filter(isInstruction)),
  };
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
      const needed = Math.max(requiredTokens(next.messages), Math.min(next.whole, room / 2));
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

/** Cuts the newest exchange's results, and if that is not enough, leaves out its first steps. */
function fitExchange(
  messages: NewMessage[],
  room: number,
  noteWithin: (leftOut: NewMessage[], tokens: number) => NewMessage[],
): NewMessage[] {
  if (historyTokens(messages) <= room) return messages;
  let size = historyTokens(messages.map(shortResult));
  if (size <= room) return withResultsCut(messages, room);

  const noteTokens = (room - requiredTokens(messages)) / 2;
  let end = 0;
  for (const message of messages) {
    // A call and its results go together.
    if (size + noteTokens <= room && message.role !== 'tool') break;
    if (isStep(message)) size -= messageTokens(shortResult(message));
    end++;
  }
  const head = messages.slice(0, end);
  const asked = head.filter((message) => !isStep(message));
  return withResultsCut([...asked, ...noteWithin(head, noteTokens), ...messages.slice(end)], room);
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
