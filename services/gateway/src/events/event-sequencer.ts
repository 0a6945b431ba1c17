import type { ConversationEvent, LiveEvent, StoredEvent } from '#contracts';

export const HELD = { storedEvents: 64, liveChars: 1_000_000, turnIds: 256 } as const;
const EVENT_OVERHEAD_CHARS = 64;

/**
 * Puts a conversation's events in order, however they arrive, in bounded memory. Stored events come out once
 * each and with no gaps. A live event comes out after the stored one that it names.
 */
export class EventSequencer {
  /** The id of the last stored event given out. */
  position = 0;
  private highestKnown = 0;
  private readonly stored = new Map<number, StoredEvent>();
  private live: LiveEvent[] = [];
  private liveChars = 0;
  private readonly finishedTurns = new Set<string>();
  private readonly mutedTurns = new Set<string>();

  /** Stored events exist that are not held here, so they must be read. */
  get isBehind(): boolean {
    return this.highestKnown > this.position && !this.stored.has(this.position + 1);
  }

  skipTo(position: number): void {
    this.position = position;
    for (const id of this.stored.keys()) if (id <= position) this.stored.delete(id);
  }

  /** From the feed, which cannot be slowed down. */
  receive(event: ConversationEvent): void {
    const isStored = 'id' in event;
    this.highestKnown = Math.max(this.highestKnown, isStored ? event.id : event.after);
    if (!isStored) this.holdLive(event);
    else if (this.stored.size < HELD.storedEvents) this.holdStored(event);
  }

  /** Stored events up to this id exist, although the feed did not carry them. */
  expect(id: number): void {
    this.highestKnown = Math.max(this.highestKnown, id);
  }

  /** From the store, which is asked only when the reader needs more. */
  fill({ events, more }: { events: StoredEvent[]; more: boolean }): void {
    for (const event of events) this.holdStored(event);
    if (more) this.highestKnown = Math.max(this.highestKnown, (events.at(-1)?.id ?? this.position) + 1);
  }

  next(): ConversationEvent | undefined {
    for (let first = this.live[0]; first && first.after <= this.position; first = this.live[0]) {
      this.live.shift();
      this.liveChars -= charsOf(first);
      if (!this.finishedTurns.has(first.turn_id)) return first;
    }
    const event = this.stored.get(this.position + 1);
    if (!event) return undefined;
    this.stored.delete(++this.position);
    if (event.name === 'turn.finished') remember(this.finishedTurns, event.turn_id);
    return event;
  }

  private holdStored(event: StoredEvent): void {
    if (event.id > this.position) this.stored.set(event.id, event);
  }

  private holdLive(event: LiveEvent): void {
    if (this.mutedTurns.has(event.turn_id)) return;
    const isOverflowing = this.liveChars > HELD.liveChars;
    this.live.push(event);
    this.liveChars += charsOf(event);
    if (isOverflowing) this.dropLive();
  }

  /** Text with a hole would mislead, so the turn's deltas are voided. Its `turn.finished` has the whole text. */
  private dropLive(): void {
    const resets = new Map<string, LiveEvent>();
    for (const { turn_id, after } of this.live) {
      if (!resets.has(turn_id)) resets.set(turn_id, { name: 'text.reset', turn_id, after, data: {} });
      remember(this.mutedTurns, turn_id);
    }
    this.live = [...resets.values()].slice(0, HELD.turnIds);
    this.liveChars = this.live.length * EVENT_OVERHEAD_CHARS;
  }
}

function charsOf({ data }: LiveEvent): number {
  return EVENT_OVERHEAD_CHARS + (typeof data.text === 'string' ? data.text.length : 0);
}

function remember(recent: Set<string>, turnId: string): void {
  recent.add(turnId);
  if (recent.size > HELD.turnIds) recent.delete(recent.values().next().value as string);
}
