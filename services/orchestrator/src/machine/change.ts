import type { CallOrder, ConversationEvent, LiveEvent, Message, StoredEventName } from '#contracts';
import type { Turn, UsageEntry } from '#contracts';
import { storedFormat } from '#database';
import type { JsonObject } from '#json';
import { InsertBudget } from '#placeholders';
import type { HistoryMessage, NewMessage } from '../messages/history-message';
import { MESSAGE_FORMAT } from '../messages/message-format';
import { EVENT_FORMAT, type Payloads, type RowRef } from './payloads';
import type {
  Conversation,
  ConversationState,
  EndedItem,
  Generation,
  LoopKey,
  OpenCall,
  Outcome,
  QueuedTurn,
  StoredCheckpoint,
} from './state';

/** Something to do once a change has committed. Each is safe to lose, because a sweep or a lease makes up for it. */
export type Effect =
  | { type: 'send_call'; order: CallOrder; traceparent: string; bytes: number }
  | { type: 'withdraw_call'; call: OpenCall }
  | { type: 'start_generation'; generation: Generation }
  | { type: 'stop_generation'; id: string }
  | { type: 'broadcast_events' }
  | { type: 'report_finished_turn'; turn: Turn; source: QueuedTurn; bytes: number }
  | { type: 'report_waiting_turn'; turnId: string }
  | { type: 'wake_at'; time: string }
  | { type: 'notify_parent'; callId: string }
  | { type: 'notify_trial'; trialId: string };

/** With neither field, the row only takes the turn's present status and agent. */
interface TurnWrite {
  /** Set in the change that accepts the turn. */
  accepted?: { fingerprint?: string; eventsAfter: number };
  finished?: { turn: Turn; eventId: number; checkpoint: StoredCheckpoint };
}

/** Proof that a client's message was appended, so that a repeat of its request appends nothing. */
export interface Receipt {
  id: string;
  fingerprint?: string;
  message: Message;
}

/** A request to a model that has ended. */
export interface ModelRequest {
  turnId: string;
  agent?: string;
  model: string;
  errorCode?: string;
  latencyMs?: number;
  costMicros?: number;
}

export interface MessageRow {
  position: number;
  message: HistoryMessage;
  text: string;
}

export const OUTCOME_FORMAT = storedFormat<Outcome>();

/** Gives the items of a loop that earlier changes have ended, in any order. */
export type ReadEndedItems = (loop: LoopKey) => Promise<EndedItem[]>;

/** One step of the machine: a conversation's next state, the rows to commit beside it, and what to do afterwards. */
export class Change implements Conversation {
  readonly state: ConversationState;
  readonly payloads: Payloads;
  readonly effects: Effect[] = [];

  /** Stored and live ones, in order. */
  readonly events: ConversationEvent[] = [];
  readonly eventRows: { id: number; text: string; bytes: number }[] = [];
  readonly messages: MessageRow[] = [];
  readonly items: (EndedItem & { text: string })[] = [];
  readonly turns = new Map<string, TurnWrite>();
  readonly receipts: Receipt[] = [];
  readonly usage: UsageEntry[] = [];
  readonly modelRequests: ModelRequest[] = [];
  readonly endedGenerations: string[] = [];
  /** For a fork: the first messages of this conversation become its own. */
  copiedHistory?: { conversationId: string; messageCount: number; bytes: number };

  readonly timestamp: string;
  /** Shared by the `speech.during` of all the calls that start together. */
  readonly speechBudget = new InsertBudget();

  constructor(
    { state, payloads }: Conversation,
    readonly now: Date,
    private readonly readCommittedItems: ReadEndedItems,
  ) {
    this.state = state;
    this.payloads = payloads;
    this.timestamp = now.toISOString();
  }

  /** Roughly what the commit writes beside the state. */
  get bytes(): number {
    const rows = [...this.eventRows, ...this.messages, ...this.items, ...this.payloads.newRows()];
    return rows.reduce((sum, { text }) => sum + text.length, this.copiedHistory?.bytes ?? 0);
  }

  emit(name: StoredEventName, turnId: string, data: object): Extract<RowRef, { event: number }> {
    const event = { id: ++this.state.lastEventId, name, turn_id: turnId, data: data as JsonObject };
    const text = EVENT_FORMAT.write(event);
    const bytes = Buffer.byteLength(text);
    this.events.push(event);
    this.eventRows.push({ id: event.id, text, bytes });
    return { event: event.id, bytes };
  }

  emitLive(name: LiveEvent['name'], turnId: string, data: JsonObject): void {
    this.events.push({ name, turn_id: turnId, data, after: this.state.lastEventId });
  }

  append(message: NewMessage | HistoryMessage): void {
    const { text } = this.writeMessage(this.state.messageCount++, { createdAt: this.timestamp, ...message });
    if (this.state.historyBytes !== undefined) this.state.historyBytes += text.length;
  }

  rewrite(position: number, message: HistoryMessage): void {
    this.writeMessage(position, message);
    this.state.historyEpoch++;
  }

  writeItem(item: EndedItem): void {
    this.items.push({ ...item, text: OUTCOME_FORMAT.write(item.outcome) });
  }

  async endedItems(loop: LoopKey): Promise<EndedItem[]> {
    const own = this.items.filter(
      ({ turnId, position }) => turnId === loop.turnId && position === loop.position,
    );
    return [...(await this.readCommittedItems(loop)), ...own];
  }

  writeTurn(id: string, write: TurnWrite): void {
    this.turns.set(id, { ...this.turns.get(id), ...write });
  }

  private writeMessage(position: number, message: HistoryMessage): MessageRow {
    const row = { position, message, text: MESSAGE_FORMAT.write(message) };
    this.messages.push(row);
    return row;
  }
}
