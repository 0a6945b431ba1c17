import { derivedId } from '#contracts';
import { entriesOf, jsonEquals, type JsonObject, mergeObjects, objectOf, ownValue } from '#json';
import { restrictionsOf } from '../machine/variables';
import type { HistoryMessage } from '../messages/history-message';
import { notRecordable, type PastTurn, type Transcript } from './transcript';

/** What becomes one turn of a case: what the client sent, and all the turns that answered it. */
export interface Exchange {
  messages: HistoryMessage[];
  input?: HistoryMessage;
  variables: JsonObject;
  turns: PastTurn[];
}

interface TurnMessages {
  /** What the client had appended since the turn before. */
  appended: HistoryMessage[];
  own: HistoryMessage[];
}

/** Also gives the variables that the conversation was opened with. */
export function exchangesOf({ history, turns }: Transcript): {
  variables: JsonObject;
  exchanges: Exchange[];
} {
  const messagesByTurn = groupMessages(history);
  const [variables = {}, ...laterVariables] = clientVariablesOf(turns);
  const exchanges: Exchange[] = [];
  const followedUp = new Map<string, Exchange>();
  // What the client has sent that no exchange holds yet.
  let pending: Pick<Exchange, 'messages' | 'variables'> = { messages: [], variables: {} };

  for (const [index, turn] of turns.entries()) {
    const { appended, own } = messagesByTurn.get(turn.id) ?? { appended: [], own: [] };
    pending.messages.push(...appended);
    pending.variables = mergeObjects(pending.variables, laterVariables[index - 1]);
    // In a replay each result comes at once, so a follow-up belongs with the call that caused it.
    let exchange = followedUp.get(turn.id);
    if (!exchange) {
      const input = own.find(({ role }) => role === 'user');
      const isAnswered = turn.calls.length > 0 || own.some(({ role }) => role === 'tool');
      if (turn.isCutShort && !isAnswered && hasLaterWords(turns.slice(index + 1), messagesByTurn)) {
        pending.messages.push(...own.filter(({ parts }) => parts.some(({ type }) => type !== 'reasoning')));
        continue;
      }
      // Such as the turn that only hangs up.
      if (own.length === 0 && !isAnswered && !turn.isOpening && pending.messages.length === 0) continue;
      exchange = place(exchanges, { ...pending, input, turns: [] }, turn, messagesByTurn);
      if (exchange.messages === pending.messages) pending = { messages: [], variables: {} };
    }
    exchange.turns.push(turn);
    for (const { record } of turn.calls) followedUp.set(derivedId(record.call.id, 'follow-up'), exchange);
  }
  if (exchanges.length === 0) throw notRecordable('it has no turn yet.');
  return { variables, exchanges };
}

function hasLaterWords(later: PastTurn[], messagesByTurn: Map<string, TurnMessages>): boolean {
  return later.some(({ id }) => messagesByTurn.has(id));
}

/** Adds the exchange, or gives the last one where the turn only goes on with that. */
function place(
  exchanges: Exchange[],
  next: Exchange,
  turn: PastTurn,
  messagesByTurn: Map<string, TurnMessages>,
): Exchange {
  if (!next.input && !turn.isOpening && next.messages.at(-1)?.role === 'user')
    next.input = next.messages.pop();
  const last = exchanges.at(-1);
  const before = last?.turns.at(-1);
  const bringsWords = next.input !== undefined || next.messages.length > 0;
  if (last && before?.isOpening && !last.input) {
    const hasGreeted = messagesByTurn.get(before.id)?.own.some(({ role }) => role === 'assistant');
    // A replay's first turn includes the opening.
    if (bringsWords || !hasGreeted) {
      next.messages.unshift(...last.messages);
      return Object.assign(last, next, { turns: last.turns });
    }
  }
  if (last && before?.isCutShort && !bringsWords) return last;
  exchanges.push(next);
  return next;
}

function groupMessages(history: HistoryMessage[]): Map<string, TurnMessages> {
  const groups = new Map<string, TurnMessages>();
  const appended: HistoryMessage[] = [];
  for (const message of history) {
    const { turnId, role } = message;
    if (turnId !== undefined) {
      if (!groups.has(turnId)) groups.set(turnId, { appended: appended.splice(0), own: [] });
      groups.get(turnId)!.own.push(message);
    } else if (role === 'tool') {
      throw notRecordable('its client sent the results of calls as a part of its history.');
    } else if (role !== 'late_result') appended.push(message);
  }
  return groups;
}

/** For each turn, the variables that had changed when it began, and that no call or transition had set. */
function clientVariablesOf(turns: PastTurn[]): JsonObject[] {
  let before: JsonObject = {};
  return turns.map(({ variables, calls }) => {
    // The turn's own calls may overwrite what it began with.
    const start = calls[0]?.record.scope ?? { variables: variables.values, ...restrictionsOf(variables) };
    const setInside = new Set([...(start.hidden_variables ?? []), ...(start.shown_variables ?? [])]);
    const changed = entriesOf(start.variables).filter(
      ([name, value]) =>
        Object.hasOwn(variables.values, name) &&
        !setInside.has(name) &&
        !jsonEquals(ownValue(before, name), value),
    );
    before = variables.values;
    return objectOf(changed);
  });
}
