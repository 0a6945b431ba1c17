import type { Call, Transfer, Turn } from '#contracts';

/** Something that happened in a turn besides its text. */
export type Happening =
  | { kind: 'call'; id: string }
  | { kind: 'speech'; text: string }
  /** Without a query, they were offered for the user's message. */
  | { kind: 'found'; tools: string[]; query?: string }
  | { kind: 'state'; state: string | null }
  | { kind: 'agent'; agent: string; from?: string }
  | { kind: 'ended'; reason: string; transfer?: Transfer };

export interface TurnLog {
  turn: Turn;
  /** The deltas that this page has seen, which are not replayed. */
  streamed: string;
  /** `at` is how much had been streamed by then. */
  happenings: (Happening & { at: number })[];
}

export interface EventLog {
  lastId: number;
  turns: readonly TurnLog[];
  calls: ReadonlyMap<string, Call>;
  /** Words of the running turn may have been missed since the last delta. */
  hasGap: boolean;
}

export const EMPTY_LOG: EventLog = { lastId: 0, turns: [], calls: new Map(), hasGap: false };
export const CONNECTION_LOST = { name: 'connection.lost', data: {} };

interface Event {
  id?: number;
  name: string;
  data: unknown;
  isReplayed?: boolean;
}

export function withEvent(before: EventLog, event: Event): EventLog {
  const log = { ...before, lastId: event.id ?? before.lastId };
  const { data, isReplayed = false } = event;
  switch (event.name) {
    case CONNECTION_LOST.name:
      return { ...log, hasGap: true };
    case 'turn.started':
      return { ...withTurn(log, data as Turn), hasGap: isReplayed };
    case 'turn.finished':
      return withTurn(log, data as Turn);
    case 'text.delta':
      return withText(log, (text) => text + (log.hasGap ? ' … ' : '') + (data as { text: string }).text);
    case 'text.reset':
      return { ...withText(log, () => (data as { output?: string }).output ?? ''), hasGap: isReplayed };
    case 'call.started':
    case 'call.awaiting_approval':
    case 'call.awaiting_connection':
    case 'call.finished':
      // The reply that asked for it is stored, and the next is seen from its start.
      return { ...withCall(log, data as Call), hasGap: isReplayed };
    case 'speech':
      return withHappening(log, { kind: 'speech', ...(data as { text: string }) });
    case 'tools.found':
      return withHappening(log, { kind: 'found', ...(data as { tools: string[] }) });
    case 'state.changed':
      return withHappening(log, { kind: 'state', ...(data as { state: string | null }) });
    case 'agent.changed':
      return withHappening(log, { kind: 'agent', ...(data as { agent: string; from: string }) });
    case 'conversation.ended':
      return withHappening(log, { kind: 'ended', ...(data as { reason: string }) });
    default:
      return log;
  }
}

function withTurn(log: EventLog, turn: Turn): EventLog {
  const index = log.turns.findLastIndex((known) => known.turn.id === turn.id);
  if (index < 0) return { ...log, turns: [...log.turns, { turn, streamed: '', happenings: [] }] };
  return { ...log, turns: log.turns.with(index, { ...log.turns[index]!, turn }) };
}

/** Events do not name their turn, but only one runs at a time. A turn that was cancelled in the queue never ran. */
function withCurrent(log: EventLog, change: (current: TurnLog) => Partial<TurnLog>): EventLog {
  const running = log.turns.findLastIndex(({ turn }) => !turn.finished_at);
  const current = log.turns.at(running);
  return current ? { ...log, turns: log.turns.with(running, { ...current, ...change(current) }) } : log;
}

function withText(log: EventLog, change: (text: string) => string): EventLog {
  return { ...withCurrent(log, ({ streamed }) => ({ streamed: change(streamed) })), hasGap: false };
}

function withHappening(log: EventLog, happening: Happening): EventLog {
  return withCurrent(log, ({ happenings, streamed }) => ({
    happenings: [...happenings, { ...happening, at: streamed.length }],
  }));
}

function withCall(log: EventLog, call: Call): EventLog {
  const placed = log.calls.has(call.id) ? log : withHappening(log, { kind: 'call', id: call.id });
  return { ...placed, calls: new Map(log.calls).set(call.id, call) };
}
